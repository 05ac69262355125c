// A tie leaves an end where it is. Faces that are in no identity come last, as null.
UNWIND $ids AS id
MATCH (end:LinkEnd {collection: $collection, identity: id})
RETURN end.link AS link, id AS identity, COLLECT {
  UNWIND end.rows AS row
  MATCH (f:Face {collection: $collection, _row: row})
  USING INDEX f:Face(collection, _row)
  WITH head([(f)-[:MEMBER_OF]->(i:Identity) | i.id]) AS home, count(*) AS faces
  RETURN home ORDER BY home IS NULL, faces DESC, home <> id, home
} AS homes

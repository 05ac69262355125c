// No row unless the face is in the identity. `returning` is an id that merged into it, and of which it has no other face.
MATCH (f:Face {collection: $collection, _row: $row})-[:MEMBER_OF]->(i:Identity {id: $identity})
USING INDEX f:Face(collection, _row)
RETURN i.size AS size, f.confidence AS confidence, coalesce(f._cluster, i.id) AS cluster, head(COLLECT {
  UNWIND reverse([was IN coalesce(f._was, []) | was]) + coalesce(f._anchor, []) AS id
  MATCH (old:Identity {collection: $collection, id: id})
  USING INDEX old:Identity(collection, id)
  WHERE EXISTS { (old)-[:MERGED_INTO*]->(i) }
    AND NOT EXISTS { (i)<-[:MEMBER_OF]-(other) WHERE other <> f AND (id IN other._was OR id = other._anchor) }
  RETURN id
}) AS returning

// The identities that those faces are in, and the numbers of files and decisions that have one of them.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WITH collect(f) AS faces
RETURN {
  identities: COLLECT {
    UNWIND faces AS f
    MATCH (f)-[:MEMBER_OF]->(i:Identity)
    WITH i, count(*) AS losing
    RETURN i {.id, .name, .size, losing: losing} ORDER BY losing DESC
  },
  media: COUNT { UNWIND faces AS f MATCH (f)-[:APPEARS_IN]->(m) RETURN DISTINCT m },
  decisions: COUNT { UNWIND faces AS f MATCH (f)<-[:BINDS]-(d) RETURN DISTINCT d }
}

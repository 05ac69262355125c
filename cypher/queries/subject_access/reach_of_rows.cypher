// The identities that those faces are in, and the numbers of files and decisions that have one of them.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WITH collect(f) AS faces
CALL (faces) {
  UNWIND faces AS f
  MATCH (f)-[:MEMBER_OF]->(i:Identity)
  WITH i, count(*) AS losing ORDER BY losing DESC
  RETURN collect(i {.id, .name, .size, losing: losing}) AS identities
}
CALL (faces) { UNWIND faces AS f MATCH (f)-[:APPEARS_IN]->(m) RETURN count(DISTINCT m) AS media }
CALL (faces) { UNWIND faces AS f MATCH (f)<-[:BINDS]-(d) RETURN count(DISTINCT d) AS decisions }
RETURN identities, media, decisions

CALL () {
  UNWIND $rows AS row
  MATCH (f:Face {collection: $collection, _row: row})
  USING INDEX f:Face(collection, _row)
  RETURN collect(f) AS doomed
}
WITH doomed, [f IN doomed | f.id] AS faces,
     COLLECT { UNWIND doomed AS f MATCH (f)-[:MEMBER_OF]->(i) RETURN DISTINCT i.id } AS identities,
     COLLECT { UNWIND doomed AS f MATCH (f)-[:APPEARS_IN]->(m) RETURN DISTINCT m.id } AS media,
     COUNT { UNWIND doomed AS f MATCH (f)-[edge:SIMILAR_TO]-() RETURN DISTINCT edge } AS edges
FOREACH (f IN doomed | FOREACH (other IN [(f)<-[:SIMILAR_TO]-(other) | other] | SET other._edges = 0))
FOREACH (f IN doomed | DETACH DELETE f)
RETURN faces, identities, media, edges

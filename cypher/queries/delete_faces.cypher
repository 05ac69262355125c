CALL () {
  UNWIND $rows AS row
  MATCH (f:Face {collection: $collection, _row: row})
  USING INDEX f:Face(collection, _row)
  RETURN collect(f) AS doomed
}
WITH doomed, [f IN doomed | f.id] AS faces,
     COLLECT { UNWIND doomed AS f MATCH (f)-[:MEMBER_OF]->(i) RETURN DISTINCT i.id } AS identities,
     COLLECT { UNWIND doomed AS f MATCH (f)-[:APPEARS_IN]->(m) RETURN DISTINCT m.id } AS media,
     COUNT { UNWIND doomed AS f MATCH (f)-[edge:SIMILAR_TO]-() RETURN DISTINCT edge } AS edges,
     COLLECT { UNWIND doomed AS f MATCH (f)<-[b:BINDS]-(d) RETURN DISTINCT [d, b.side] } AS sides
FOREACH (f IN doomed | FOREACH (other IN [(f)<-[:SIMILAR_TO]-(other) | other] | SET other._edges = 0))
FOREACH (f IN doomed | DETACH DELETE f)
WITH faces, identities, media, edges, sides
// A decision's note may speak of the person, so it goes with the last face of either side.
CALL (sides) {
  UNWIND sides AS pair
  WITH pair[0] AS d, pair[1] AS side
  WHERE NOT EXISTS { (d)-[:BINDS {side: side}]->() }
  REMOVE d.note
}
RETURN faces, identities, media, edges

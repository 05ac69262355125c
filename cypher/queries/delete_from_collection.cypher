// Up to $limit nodes of each label. The caller repeats it until it deletes nothing.
CALL () {
  MATCH (f:Face) WHERE f.collection = $collection AND f.id IS NOT NULL
  WITH f LIMIT $limit
  WITH collect(f) AS doomed
  WITH doomed, COUNT { UNWIND doomed AS f MATCH (f)-[edge:SIMILAR_TO]-() RETURN DISTINCT edge } AS edges
  FOREACH (f IN doomed | DETACH DELETE f)
  RETURN size(doomed) AS faces, edges
}
CALL () {
  MATCH (n:Identity) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DETACH DELETE n RETURN count(*) AS identities
}
CALL () {
  MATCH (n:Media) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DETACH DELETE n RETURN count(*) AS media
}
CALL () {
  MATCH (n:Decision) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DETACH DELETE n RETURN count(*) AS decisions
}
CALL () {
  MATCH (n:Change) WHERE n.collection = $collection AND n.seq IS NOT NULL
  WITH n LIMIT $limit DELETE n RETURN count(*) AS changes
}
CALL () {
  MATCH (n:Schedule) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DETACH DELETE n RETURN count(*) AS schedules
}
CALL () {
  MATCH (n:Receipt) WHERE n.collection = $collection
  WITH n LIMIT $limit DELETE n RETURN count(*) AS receipts
}
RETURN faces, edges, identities, media, decisions, changes, schedules, receipts

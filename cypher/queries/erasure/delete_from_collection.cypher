// Up to $limit nodes of each label, and a bounded number of relationships. The caller repeats it until it deletes nothing.
CALL () {
  MATCH (f:Face) WHERE f.collection = $collection AND f.id IS NOT NULL
  WITH f LIMIT $limit
  MATCH (f)-[link]-()
  WITH DISTINCT link LIMIT 20000
  WITH link, type(link) AS type
  DELETE link
  RETURN count(*) AS links, count(CASE type WHEN 'SIMILAR_TO' THEN 1 END) AS edges
}
CALL () {
  MATCH (f:Face) WHERE f.collection = $collection AND f.id IS NOT NULL
  WITH f LIMIT $limit
  WITH f WHERE NOT EXISTS { (f)--() }
  DELETE f
  RETURN count(*) AS faces
}
// The others wait until the faces have gone, and their relationships with them.
WITH links, edges, faces, links + faces = 0 AS bare
CALL (bare) {
  MATCH (n:Identity) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit WHERE bare DETACH DELETE n RETURN count(*) AS identities
}
CALL (bare) {
  MATCH (n:Unseen) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit WHERE bare DETACH DELETE n RETURN count(*) AS unseen
}
CALL (bare) {
  MATCH (n:Media) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit WHERE bare DETACH DELETE n RETURN count(*) AS media
}
CALL (bare) {
  MATCH (n:Decision) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit WHERE bare DETACH DELETE n RETURN count(*) AS decisions
}
CALL () {
  MATCH (n:SpotCheck) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DELETE n RETURN count(*) AS spot_checks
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
CALL () {
  MATCH (n:Bulk) WHERE n.collection = $collection AND n.id IS NOT NULL
  WITH n LIMIT $limit DELETE n RETURN count(*) AS bulks
}
RETURN links, faces, edges, identities, unseen, media, decisions, spot_checks, changes, schedules, receipts, bulks

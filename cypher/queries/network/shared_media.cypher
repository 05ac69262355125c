// The photos and videos that have both people, the earliest first, with a face of each.
MATCH (a:Identity {collection: $collection, id: $first})<-[:MEMBER_OF]-(ours)-[:APPEARS_IN]->(m)
USING INDEX a:Identity(collection, id)
WHERE ($start IS NULL OR m.taken_at >= datetime($start)) AND ($end IS NULL OR m.taken_at < datetime($end))
MATCH (m)<-[:APPEARS_IN]-(theirs)
WHERE theirs.identity_id = $second AND theirs <> ours
WITH m, [min(ours.id), min(theirs.id)] AS faces ORDER BY m.taken_at, m.id SKIP $skip LIMIT $limit
RETURN m.id AS id, m.uris[0] AS uri, m.kind AS kind, m.taken_at AS taken_at, m.utc_offset AS utc_offset,
  m.place AS place, m.location.latitude AS latitude, m.location.longitude AS longitude, faces

// Who was seen in a span of time.
// $start (time): Its first moment.
// $end (time): The first moment after it.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE datetime($start) <= media.taken_at < datetime($end)
MATCH (media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(identity:Identity)
RETURN identity.id AS identity, identity.name AS name, count(DISTINCT media) AS media,
  min(media.taken_at) AS first_seen, max(media.taken_at) AS last_seen
ORDER BY first_seen, identity
LIMIT $limit

// The pairs of identities that appear together most often.
// $min_shared (count = 2): The fewest photos and videos that a pair must share.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE media.id IS NOT NULL
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
MATCH (a:Identity)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(b:Identity)
WHERE a.id < b.id
WITH a, b, count(DISTINCT media) AS shared_media
WHERE shared_media >= $min_shared
RETURN a.id AS first, a.name AS first_name, b.id AS second, b.name AS second_name, shared_media
ORDER BY shared_media DESC, first, second
LIMIT $limit

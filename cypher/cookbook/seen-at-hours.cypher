// Who was seen between two hours of the day, by the clock of the place.
// $from_hour (hour): The first hour, such as 22.
// $to_hour (hour): The first hour after, such as 6.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE media.taken_at IS NOT NULL
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
WITH media, (media.taken_at + duration({minutes: coalesce(media.utc_offset, 0)})).hour AS hour
WHERE CASE WHEN $from_hour < $to_hour THEN $from_hour <= hour < $to_hour ELSE hour >= $from_hour OR hour < $to_hour END
MATCH (media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(identity:Identity)
RETURN identity.id AS identity, identity.name AS name, count(DISTINCT media) AS media,
  min(media.taken_at) AS first_seen, max(media.taken_at) AS last_seen
ORDER BY media DESC, identity
LIMIT $limit

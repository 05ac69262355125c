// The photos and videos in which two identities both appear.
// $first (identity): One identity's id or name.
// $second (identity): The other's.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (:Identity {collection: $collection, id: $first})-[:MERGED_INTO*0..]->(a:Identity {status: 'active'})
MATCH (:Identity {collection: $collection, id: $second})-[:MERGED_INTO*0..]->(b:Identity {status: 'active'})
MATCH (a)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(b)
WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
RETURN DISTINCT media.id AS media, media.taken_at AS taken_at, media.place AS place,
  media.location.latitude AS latitude, media.location.longitude AS longitude,
  localdatetime(media.taken_at + duration({minutes: coalesce(media.utc_offset, 0)})) AS local_time,
  media.uris[0] AS file
ORDER BY taken_at, media
LIMIT $limit

// Who appears in the same photos and videos as an identity.
// $identity (identity): Its id or name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)
WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
WITH DISTINCT identity, media
MATCH (media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(other:Identity)
WHERE other <> identity
RETURN other.id AS identity, other.name AS name, count(DISTINCT media) AS shared_media,
  min(media.taken_at) AS first_seen, max(media.taken_at) AS last_seen
ORDER BY shared_media DESC, identity
LIMIT $limit

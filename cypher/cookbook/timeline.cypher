// When and where an identity was seen, earliest first, with undated media last.
// $identity (identity): Its id or name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 1000): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(face:Face)-[seen:APPEARS_IN]->(media:Media)
WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
RETURN media.taken_at AS taken_at, media.place AS place, media.location.latitude AS latitude,
  media.location.longitude AS longitude, CASE WHEN media.uris IS NOT NULL THEN media.id END AS media,
  seen.time AS seconds, face.id AS face,
  localdatetime(media.taken_at + duration({minutes: coalesce(media.utc_offset, 0)})) AS local_time,
  media.utc_offset AS utc_offset
ORDER BY taken_at, media, seconds, face
LIMIT $limit

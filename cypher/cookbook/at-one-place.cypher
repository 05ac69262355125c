// Who was at one place with an identity within some minutes, whether or not they share a photo.
// $identity (identity): Its id or name.
// $minutes (number = 15): How long before or after.
// $metres (number = 100): How near. Without two positions, the places must have the same name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)
WHERE media.taken_at IS NOT NULL
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
WITH DISTINCT identity, media, duration({minutes: $minutes}) AS reach
MATCH (near:Media {collection: $collection})
USING INDEX SEEK near:Media(collection, taken_at)
WHERE media.taken_at - reach <= near.taken_at <= media.taken_at + reach
  AND coalesce(point.distance(media.location, near.location) <= $metres, toLower(media.place) = toLower(near.place))
MATCH (near)<-[:APPEARS_IN]-(face:Face)-[:MEMBER_OF]->(other:Identity)
WHERE other <> identity
WITH other, media, face, abs(near.taken_at.epochSeconds - media.taken_at.epochSeconds) / 60.0 AS minutes
ORDER BY minutes, face.id
RETURN other.id AS identity, other.name AS name, count(DISTINCT media) AS times, round(min(minutes), 1) AS nearest_minutes,
  min(media.taken_at) AS first_seen, max(media.taken_at) AS last_seen, collect(DISTINCT media.place)[..5] AS places,
  head(collect(face.id)) AS nearest_face
ORDER BY times DESC, nearest_minutes, identity
LIMIT $limit

// Who was seen near a point on the map.
// $latitude (latitude): Degrees north.
// $longitude (longitude): Degrees east.
// $metres (number = 1000): How far from the point.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE media.id IS NOT NULL
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
WITH media, point.distance(media.location, point({latitude: $latitude, longitude: $longitude})) AS metres
WHERE metres <= $metres
MATCH (media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(identity:Identity)
RETURN identity.id AS identity, identity.name AS name, count(DISTINCT media) AS media,
  round(min(metres)) AS nearest_metres
ORDER BY nearest_metres, identity
LIMIT $limit

// Identities seen too far apart for the time between, which means two people, or a wrong clock or position.
// $km_per_hour (number = 900): The fastest that anyone travels.
// $min_km (number = 50): The shortest distance that counts.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE media.taken_at IS NOT NULL AND media.location IS NOT NULL
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
MATCH (media)<-[:APPEARS_IN]-(face:Face)-[:MEMBER_OF]->(identity:Identity)
WITH identity, face, media ORDER BY media.taken_at, face.id
// A time with no zone may be a bare date, or a camera's clock, which is off by about an hour for 15 degrees east.
WITH identity, collect({
  face: face.id, at: media.taken_at, location: media.location,
  day: CASE WHEN media.utc_offset IS NULL AND media.taken_at = datetime.truncate('day', media.taken_at) THEN 24 ELSE 0 END,
  zone: CASE WHEN media.utc_offset IS NULL AND media.sha256 IS NOT NULL THEN media.location.longitude / 15 ELSE 0 END
}) AS stops
UNWIND range(1, size(stops) - 1) AS n
WITH identity, stops[n - 1] AS a, stops[n] AS b
WITH identity, a, b, point.distance(a.location, b.location) / 1000 AS km, (b.at.epochSeconds - a.at.epochSeconds) / 3600.0 AS hours
WHERE km >= $min_km AND km > $km_per_hour * (hours + CASE WHEN a.day > b.day THEN a.day ELSE b.day END + abs(a.zone - b.zone))
RETURN identity.id AS identity, identity.name AS name, a.face AS first_face, b.face AS second_face,
  a.at AS first_seen, b.at AS second_seen, round(km, 1) AS km, round(hours, 3) AS hours
ORDER BY km DESC, identity, first_seen
LIMIT $limit

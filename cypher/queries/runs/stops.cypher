// The last id of a page of the media that have a time and a position, and each one's rows and stop.
MATCH (m:Media)
USING INDEX SEEK m:Media(collection, id)
WHERE m.collection = $collection AND m.id > $after AND m.location IS NOT NULL AND m.taken_at IS NOT NULL
WITH m ORDER BY m.collection, m.id LIMIT $limit
RETURN max(m.id) AS last, collect([(m)<-[:APPEARS_IN]-(f) | f._row]) AS rows, collect([
  m.taken_at.epochSeconds, m.location.latitude, m.location.longitude,
  toInteger(m.utc_offset IS NULL AND m.taken_at = datetime.truncate('day', m.taken_at)),
  toInteger(m.utc_offset IS NULL AND m.sha256 IS NOT NULL)
]) AS stops

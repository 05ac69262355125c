// A page of the ids of those that have a time, the newest first. Each comes with its time as exact text.
MATCH (m:Media)
USING INDEX SEEK m:Media(collection, taken_at, id)
WHERE m.collection = $collection AND m.taken_at <= datetime($at) AND m.id IS NOT NULL
  AND [m.taken_at, m.id] < [datetime($at), $id]
  AND CASE WHEN $kind IS NULL THEN coalesce(m.kind, '') <> 'sighting' ELSE m.kind = $kind END
  AND ($pattern IS NULL OR any(uri IN coalesce(m.uris, [m.id]) WHERE normalize(uri, NFKD) =~ $pattern))
  AND ($faces IS NULL OR $faces = EXISTS { (m)<-[:APPEARS_IN]-() })
  AND $days[0] <= date(m.taken_at + duration({minutes: coalesce(m.utc_offset, 0)})) <= $days[1]
WITH m ORDER BY m.collection DESC, m.taken_at DESC, m.id DESC LIMIT $limit
RETURN toString(m.taken_at) AS at, m.id AS id

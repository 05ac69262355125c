MATCH (m:Media)
USING INDEX SEEK m:Media(collection, id)
WHERE m.collection = $collection AND m.id > $id AND m.taken_at IS NULL
  AND CASE WHEN $kind IS NULL THEN coalesce(m.kind, '') <> 'sighting' ELSE m.kind = $kind END
  AND ($pattern IS NULL OR any(uri IN coalesce(m.uris, [m.id]) WHERE normalize(uri, NFKD) =~ $pattern))
  AND ($faces IS NULL OR $faces = EXISTS { (m)<-[:APPEARS_IN]-() })
WITH m ORDER BY m.collection, m.id LIMIT $limit
RETURN m.id

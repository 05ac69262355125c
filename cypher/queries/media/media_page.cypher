MATCH (m:Media)
USING INDEX SEEK m:Media(collection, id)
WHERE m.collection = $collection AND m.id > $after
  AND ($taken_from IS NULL OR m.taken_at >= $taken_from) AND ($taken_before IS NULL OR m.taken_at < $taken_before)
  AND CASE WHEN $kind IS NULL THEN coalesce(m.kind, '') <> 'sighting' ELSE m.kind = $kind END
  AND ($pattern IS NULL OR any(uri IN coalesce(m.uris, [m.id]) WHERE normalize(uri, NFKD) =~ $pattern))
WITH m, COUNT { (m)<-[:APPEARS_IN]-() } AS faces
WHERE faces >= $min_faces AND ($max_faces IS NULL OR faces <= $max_faces)
WITH m, faces ORDER BY m.collection, m.id LIMIT $limit
RETURN m {.id, .uris, .kind, .sha256, .width, .height, .taken_at, .utc_offset, .place, .missing_since,
          latitude: m.location.latitude, longitude: m.location.longitude, faces: faces}

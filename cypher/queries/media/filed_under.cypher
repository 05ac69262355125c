// A page of the imported files that were seen at $path, or at one that starts with $prefix.
MATCH (m:Media)
USING INDEX m:Media(collection, id)
WHERE m.collection = $collection AND m.id > $after AND m.sha256 IS NOT NULL
  AND any(uri IN m.uris WHERE uri = $path OR uri STARTS WITH $prefix)
WITH m ORDER BY m.collection, m.id LIMIT $limit
RETURN m {
  .id, .uris, .kind, .width, .height, found: m.faces, faces: COUNT { (m)<-[:APPEARS_IN]-() }, finder: coalesce(m._finder, 'hog'),
  stamps: coalesce(m._stamps, '{}'), retagged: m._retagged, missing: m.missing_since IS NOT NULL,
  replaced_by: m._replaced_by, left: coalesce(m._left, [])
}

// The imported files with these ids, or that have these hashes since their tags were edited.
UNWIND $hashes AS hash
CALL (hash) {
  MATCH (m:Media {collection: $collection, id: hash}) USING INDEX m:Media(collection, id) RETURN m
  UNION
  MATCH (m:Media {collection: $collection, _retagged: hash}) USING INDEX m:Media(collection, _retagged) RETURN m
}
WITH DISTINCT m
WHERE m.sha256 IS NOT NULL
RETURN m {
  .id, .uris, .kind, .width, .height, found: m.faces, faces: COUNT { (m)<-[:APPEARS_IN]-() }, finder: coalesce(m._finder, 'hog'),
  stamps: coalesce(m._stamps, '{}'), retagged: m._retagged, missing: m.missing_since IS NOT NULL,
  replaced_by: m._replaced_by, left: coalesce(m._left, [])
}

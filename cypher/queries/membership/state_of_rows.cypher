// The columns are those of FaceState.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
RETURN collect([
  f._row, f.identity_id, f._cluster, f._anchor, f._was,
  f.confidence, f.identity_quality, coalesce(f._edges, -1), coalesce(f._since, -1)
])

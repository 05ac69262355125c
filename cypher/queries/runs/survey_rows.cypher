// A column for each field of Surveyed. `earlier` is the identity that a face had at the seq $as_of, if that is given.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
RETURN collect(f._row) AS rows, collect(coalesce(f.identity_id, '')) AS identities,
  collect(coalesce(f._edges, -1)) AS marks, collect(coalesce(f.confidence, -1.0)) AS confidence,
  collect(coalesce(f.identity_quality, -1.0)) AS quality,
  collect(CASE WHEN coalesce(f._was, f._anchor, f._cluster) IS NOT NULL
    THEN [f._row, f._cluster, f._anchor, f._was] END) AS ties,
  collect(CASE
    WHEN $as_of IS NULL THEN null
    WHEN f._since <= $as_of THEN coalesce(f.identity_id, '')
    ELSE coalesce(head([
      n IN range(0, coalesce(size(f._was), 0) - 1) WHERE f._was_since[n] <= $as_of < f._was_until[n] | f._was[n]
    ]), '')
  END) AS earlier

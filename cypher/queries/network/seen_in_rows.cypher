MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $first <= f._row < $last AND NOT coalesce(f._ignored, false)
MATCH (f)-[:APPEARS_IN]->(m)
WHERE coalesce(m.kind, '') <> 'sighting'
  AND ($start IS NULL OR m.taken_at >= datetime($start)) AND ($end IS NULL OR m.taken_at < datetime($end))
RETURN collect(f._row) AS rows, collect(coalesce(f.identity_id, '')) AS identities, collect(m.id) AS media,
  collect(coalesce(toFloat(m.taken_at.epochMillis), NaN)) AS times

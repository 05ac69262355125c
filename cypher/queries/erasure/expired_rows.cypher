// Rows are given out in order of time, so the oldest faces come first.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= 0
WITH f ORDER BY f.collection, f._row LIMIT $limit
WITH f
WHERE f._added < datetime() - duration({seconds: $seconds})
RETURN collect(f._row)

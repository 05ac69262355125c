MATCH (f:Waiting)
USING INDEX f:Waiting(collection, _row)
WHERE f.collection = $collection AND f._row >= 0
RETURN f._row ORDER BY f.collection, f._row LIMIT $limit

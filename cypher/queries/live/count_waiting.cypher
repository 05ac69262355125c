MATCH (f:Waiting)
USING INDEX SEEK f:Waiting(collection, _row)
WHERE f.collection = $collection AND f._row >= 0
RETURN count(*)

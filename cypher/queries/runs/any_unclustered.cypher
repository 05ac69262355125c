// Whether a face from row $first on has no identity, and only a run will give it one.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= $first AND f.identity_id IS NULL AND f._ignored IS NULL AND NOT f:Waiting
RETURN true LIMIT 1

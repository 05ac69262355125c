// Those that lack the measure $key. Only a stale one can.
MATCH (i:Stale)
USING INDEX SEEK i:Stale(collection, id)
WHERE i.collection = $collection AND i.id > $after AND i[$key] IS NULL AND i.size >= $min_size
WITH i ORDER BY i.collection, i.id LIMIT $limit
RETURN properties(i)

MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, id)
WHERE i.collection = $collection AND i.id > $after AND i.name IS NULL AND i.size >= $min_size
WITH i ORDER BY i.collection, i.id LIMIT $limit
RETURN properties(i)

// The value of $key and the id, for identities of at least $min_size faces.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, size, id)
WHERE i.collection = $collection AND i.size >= $min_size AND i.id IS NOT NULL
WITH i LIMIT $limit
RETURN collect([i[$key], i.id])

// The ids that start with some text.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, id)
WHERE i.collection = $collection AND i.id STARTS WITH $start
RETURN i.id LIMIT $limit

MATCH (i:Identity)
USING INDEX i:Identity(collection, size, id)
WHERE i.collection = $collection AND i.size >= 0 AND i.id IS NOT NULL
RETURN count(*)

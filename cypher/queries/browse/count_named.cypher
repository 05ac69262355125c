MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, name, id)
WHERE i.collection = $collection AND i.name >= '' AND i.id IS NOT NULL AND i.size >= 1
RETURN count(*)

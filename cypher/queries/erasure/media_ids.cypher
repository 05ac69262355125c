MATCH (m:Media)
USING INDEX m:Media(collection, id)
WHERE m.collection = $collection AND m.id IS NOT NULL
RETURN m.id

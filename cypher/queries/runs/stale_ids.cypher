MATCH (i:Stale)
USING INDEX i:Stale(collection, id)
WHERE i.collection = $collection AND i.id IS NOT NULL
RETURN collect(i.id)

// A page of all identities, whatever their status, by id.
MATCH (i:Identity)
USING INDEX i:Identity(collection, id)
WHERE i.collection = $collection AND i.id > $after
WITH i ORDER BY i.collection, i.id LIMIT $limit
RETURN collect(i {.*, collection: null, created_at: null})

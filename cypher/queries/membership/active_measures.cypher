// For each of these identities that is active, its id and those properties.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
WHERE i.status = 'active'
RETURN collect([id, [name IN $names | i[name]]])

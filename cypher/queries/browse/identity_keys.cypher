// The value of $key and the id, for those of these identities that have at least $min_size faces.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
WHERE i.size >= $min_size
RETURN collect([i[$key], i.id])

UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN i {.id, .name, .status}

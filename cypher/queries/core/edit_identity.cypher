MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
SET i += $changes, i.version = i.version + 1

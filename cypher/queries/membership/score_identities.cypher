UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item.id})
USING INDEX i:Identity(collection, id)
WHERE i.status = 'active'
SET i += item

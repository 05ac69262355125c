// An item is an identity's id and its name.
UNWIND $names AS item
MATCH (i:Identity {collection: $collection, id: item[0]})
USING INDEX i:Identity(collection, id)
SET i.name = item[1], i.version = i.version + 1

// One that has changed since it was read stays stale.
UNWIND $versions AS item
MATCH (i:Identity {collection: $collection, id: item[0]})
USING INDEX i:Identity(collection, id)
WHERE i.version = item[1]
REMOVE i:Stale
RETURN i.id

MATCH (f:Face {collection: $collection, id: $id})
USING INDEX f:Face(collection, id)
SET f += $changes

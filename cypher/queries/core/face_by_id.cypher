MATCH (f:Face {collection: $collection, id: $id})
USING INDEX f:Face(collection, id)
RETURN properties(f)

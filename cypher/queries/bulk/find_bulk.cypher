MATCH (b:Bulk {collection: $collection, id: $id})
RETURN properties(b)

CREATE (b:Bulk {collection: $collection, id: $id, by: $by, at: datetime(), steps: $steps})
RETURN properties(b)

MATCH (check:SpotCheck {collection: $collection, id: $id})
RETURN properties(check)

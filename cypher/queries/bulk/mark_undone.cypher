MATCH (b:Bulk {collection: $collection, id: $id})
SET b.undone_by = $by, b.undone_at = datetime()
RETURN properties(b)

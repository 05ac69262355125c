UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WHERE f.identity_id IS NOT NULL
RETURN collect([row, f.identity_id])

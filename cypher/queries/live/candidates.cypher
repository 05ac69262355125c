UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WHERE f._ignored IS NULL
RETURN collect([
  row, id(f), f.identity_id, f._cluster, f._weak IS NOT NULL, f:Waiting, f._edges IS NOT NULL, f._was IS NOT NULL
])

// The waiting faces and those near them, less the ignored.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WHERE f._ignored IS NULL
RETURN {
  row: row, identity: f.identity_id, cluster: f._cluster, weak: f._weak IS NOT NULL, waiting: f:Waiting,
  has_edges: f._edges IS NOT NULL, has_past: f._was IS NOT NULL
}

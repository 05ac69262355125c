// The columns are those of FaceState.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
RETURN collect([f._row, f.identity_id, f._cluster, f._anchor, f._was, f.confidence])

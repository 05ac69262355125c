// id() is quicker to match by than a key, and smaller to hold than elementId(). It lasts until a node is deleted.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
RETURN collect(row) AS rows, collect(id(f)) AS nodes

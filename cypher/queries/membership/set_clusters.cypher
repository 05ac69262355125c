// An item is a row and the cluster that the method gave it, or null if that is its identity.
UNWIND $items AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
SET f._cluster = item[1]

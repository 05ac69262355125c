// An item is a row, the identity whose name the face stands for, and a digest of the name that an import gave it.
UNWIND $items AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
SET f._anchor = item[1], f._named = coalesce(item[2], f._named)

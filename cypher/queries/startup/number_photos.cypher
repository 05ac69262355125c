UNWIND $photos AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
SET f._photo = item[1]

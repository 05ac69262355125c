// An item is a row, the identity that it was scored in, its confidence and that identity's quality.
UNWIND $items AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
WHERE f.identity_id = item[1]
SET f.confidence = item[2], f.identity_quality = item[3]

// An item is a pair's two rows and its properties. A pair lies between its faces, so that it is erased with either.
CREATE (check:SpotCheck {collection: $collection, id: $id})
SET check += $properties
WITH check
UNWIND $pairs AS item
MATCH (first:Face {collection: $collection, _row: item[0]})
USING INDEX first:Face(collection, _row)
MATCH (second:Face {collection: $collection, _row: item[1]})
USING INDEX second:Face(collection, _row)
CREATE (first)-[pair:SPOT_CHECKED]->(second)
SET pair = item[2], pair.check = $id

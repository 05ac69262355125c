UNWIND $rows AS row
MATCH (first:Face {collection: $collection, _row: row})-[pair:SPOT_CHECKED {check: $id}]->()
USING INDEX first:Face(collection, _row)
RETURN properties(pair) ORDER BY pair.number

UNWIND $rows AS row
MATCH (first:Face {collection: $collection, _row: row})-[pair:SPOT_CHECKED {check: $id}]->(second)
USING INDEX first:Face(collection, _row)
WHERE pair.number IN $numbers
RETURN pair.number, first {.*, _added: null}, second {.*, _added: null} ORDER BY pair.number

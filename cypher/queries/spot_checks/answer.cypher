// An item is the row of a pair's first face, the pair's number, and the answer.
UNWIND $answers AS item
MATCH (first:Face {collection: $collection, _row: item[0]})-[pair:SPOT_CHECKED {check: $id, number: item[1]}]->()
USING INDEX first:Face(collection, _row)
SET pair.answer = item[2], pair.by = $by

// An item is a collection and a row. Gives the collections that still have a face in one of theirs.
UNWIND $items AS item
MATCH (f:Face {collection: item[0], _row: item[1]})
USING INDEX f:Face(collection, _row)
RETURN DISTINCT f.collection

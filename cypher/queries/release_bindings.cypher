UNWIND $released AS item
UNWIND item[1] AS row
MATCH (f:Face {collection: $collection, _row: row})<-[b:BINDS]-(d)
USING INDEX f:Face(collection, _row)
WHERE d.id = item[0]
SET b.released_by = $id

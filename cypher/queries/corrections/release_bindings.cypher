// An item is a decision's id and the rows that it lets go. A face that it holds only by APART_FROM gets a BINDS to say so.
UNWIND $released AS item
MATCH (d:Decision {collection: $collection, id: item[0]})
USING INDEX d:Decision(collection, id)
UNWIND item[1] AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
MERGE (d)-[b:BINDS]->(f)
ON CREATE SET b.side = 1
SET b.released_by = $id

// An item is an identity's id, and the rows of faces that stay in it.
UNWIND $items AS item
MATCH (twin:Unseen {collection: $collection, id: item[0]})
USING INDEX twin:Unseen(collection, id)
UNWIND item[1] AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
CREATE (f)-[:MEMBER_OF]->(twin)

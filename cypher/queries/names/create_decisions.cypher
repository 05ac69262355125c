// An item has a decision's properties as `stamp`, and the rows of its two `sides`.
UNWIND $items AS item
CREATE (d:Decision {collection: $collection, at: datetime(), undone: false})
SET d += item.stamp
WITH d, item
UNWIND [0, 1] AS side
UNWIND item.sides[side] AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
CREATE (d)-[:BINDS {side: side}]->(f)

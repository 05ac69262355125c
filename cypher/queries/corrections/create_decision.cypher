CREATE (d:Decision {collection: $collection, at: datetime(), undone: false})
SET d += $stamp
WITH d
UNWIND [0, 1] AS side
UNWIND $sides[side] AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
CREATE (d)-[:BINDS {side: side}]->(f)

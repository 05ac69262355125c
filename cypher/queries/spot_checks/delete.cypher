MATCH (check:SpotCheck {collection: $collection, id: $id})
DELETE check
WITH count(*) AS deleted
UNWIND $rows AS row
MATCH (first:Face {collection: $collection, _row: row})-[pair:SPOT_CHECKED {check: $id}]->()
USING INDEX first:Face(collection, _row)
DELETE pair

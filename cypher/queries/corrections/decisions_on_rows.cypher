// A page of the ids of those that bind any of these faces, the newest first.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})<-[:BINDS]-(d)
USING INDEX f:Face(collection, _row)
WITH DISTINCT d
WHERE d.seq < $before
RETURN d.id ORDER BY d.seq DESC LIMIT $limit

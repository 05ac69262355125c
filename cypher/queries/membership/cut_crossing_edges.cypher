// An edge of these faces that now leaves its identity is no longer used.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})-[edge:SIMILAR_TO {used: true}]-(other)
USING INDEX f:Face(collection, _row)
WHERE NOT coalesce(f.identity_id = other.identity_id, false)
WITH DISTINCT edge, startNode(edge) AS source
SET edge.used = false, source._edges = 0

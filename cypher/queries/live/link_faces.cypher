// The mark 0 has the next run go over these edges.
UNWIND $items AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
SET f._edges = 0
WITH f, item[1] AS targets, item[2] AS similarities, item[3] AS used
UNWIND range(0, size(targets) - 1) AS n
MATCH (other:Face {collection: $collection, _row: targets[n]})
USING INDEX other:Face(collection, _row)
CREATE (f)-[:SIMILAR_TO {similarity: similarities[n], rank: n + 1, used: used[n]}]->(other)

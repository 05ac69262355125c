// An item is a face's node, its mark, and its new edges' target nodes, similarities, ranks and used flags.
UNWIND $faces AS item
MATCH (f)
WHERE id(f) = item[0]
SET f._edges = item[1]
WITH f, item[2] AS targets, item[3] AS similarities, item[4] AS ranks, item[5] AS used
UNWIND range(0, size(targets) - 1) AS n
MATCH (other)
WHERE id(other) = targets[n]
CREATE (f)-[:SIMILAR_TO {similarity: similarities[n], rank: ranks[n], used: used[n]}]->(other)

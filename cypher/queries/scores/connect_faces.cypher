// An item is two rows, their similarity, and whether the edge between them is used.
UNWIND $items AS item
MATCH (f:Face {collection: $collection, _row: item[0]})
USING INDEX f:Face(collection, _row)
MATCH (other:Face {collection: $collection, _row: item[1]})
USING INDEX other:Face(collection, _row)
MERGE (f)-[edge:SIMILAR_TO]->(other)
SET edge.used = item[3], edge.similarity = coalesce(edge.similarity, item[2]), f._edges = 0

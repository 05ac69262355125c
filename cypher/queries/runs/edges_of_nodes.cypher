// A face has the mark _edges from the moment it has an edge of its own.
UNWIND $nodes AS node
MATCH (f:Face)
WHERE id(f) = node AND f._edges IS NOT NULL
RETURN collect([node, [(f)-[edge:SIMILAR_TO]->(other) | [id(edge), id(other), edge.similarity, edge.rank, edge.used]]])

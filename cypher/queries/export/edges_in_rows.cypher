MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= $first AND f._row < $end
MATCH (f)-[edge:SIMILAR_TO]->(other)
WHERE other._row < $rows
RETURN [f.id, other.id, edge.similarity, edge.rank, edge.used]

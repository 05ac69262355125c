UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
MATCH (f)-[edge:SIMILAR_TO]->(other)
OPTIONAL MATCH (other)-[:MEMBER_OF]->(i:Identity)
RETURN id AS source, other.id AS target, i.id AS identity_id, edge.similarity AS similarity,
  coalesce(edge.used, false) AS used
ORDER BY similarity DESC, source, target

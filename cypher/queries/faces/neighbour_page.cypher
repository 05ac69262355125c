MATCH (f:Face {collection: $collection, id: $id})
USING INDEX f:Face(collection, id)
MATCH (f)-[edge:SIMILAR_TO]->(other)
WITH edge, other ORDER BY edge.similarity DESC, edge.rank, other.id SKIP $skip LIMIT $limit
RETURN other {
  .*, identity_id: head([(other)-[:MEMBER_OF]->(home:Identity) | home.id]),
  _added: null, _was: null, _was_since: null, _was_until: null
} AS face, edge.similarity AS similarity, edge.rank AS rank, edge.used AS used

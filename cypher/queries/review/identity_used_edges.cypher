// An edge with no rank was only added to connect the identity, so it is no evidence of its own.
MATCH (i:Identity {collection: $collection, id: $identity})<-[:MEMBER_OF]-(face)
USING INDEX i:Identity(collection, id)
WHERE face._row < $rows
WITH face ORDER BY face.id
RETURN face.id AS id, face._row AS row,
  [(face)-[edge:SIMILAR_TO]->(other) WHERE edge.used AND edge.rank IS NOT NULL | [other._row, edge.similarity]] AS edges

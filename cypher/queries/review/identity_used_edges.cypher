// An edge with no rank was only added to connect the identity, so it is no evidence of its own.
MATCH (face:Face {collection: $collection, identity_id: $identity})
WHERE face.id IS NOT NULL AND face._row < $rows
RETURN face.id AS id, face._row AS row,
  [(face)-[edge:SIMILAR_TO]->(other) WHERE edge.used AND edge.rank IS NOT NULL | [other._row, edge.similarity]] AS edges

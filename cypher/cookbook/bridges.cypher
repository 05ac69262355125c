// The faces that bridge two identities: the strongest edges from one to the other.
// $first (identity): One identity's id or name.
// $second (identity): The other's.
// $limit (count = 20): The most rows to give.
MATCH (:Identity {collection: $collection, id: $first})-[:MERGED_INTO*0..]->(a:Identity {status: 'active'})
MATCH (:Identity {collection: $collection, id: $second})-[:MERGED_INTO*0..]->(b:Identity {status: 'active'})
WHERE a <> b
MATCH (a)<-[:MEMBER_OF]-(ours:Face)-[edge:SIMILAR_TO]-(theirs:Face)-[:MEMBER_OF]->(b)
RETURN ours.id AS first_face, theirs.id AS second_face, max(edge.similarity) AS similarity
ORDER BY similarity DESC, first_face, second_face
LIMIT $limit

// The identities whose faces come closest to an identity's.
// $identity (identity): Its id or name.
// $limit (count = 20): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(:Face)-[edge:SIMILAR_TO]-(:Face)-[:MEMBER_OF]->(other:Identity)
WHERE other <> identity
RETURN other.id AS identity, other.name AS name, max(edge.similarity) AS similarity, count(edge) AS edges
ORDER BY similarity DESC, identity
LIMIT $limit

// The faces that fit an identity least, each with its nearest face in another identity.
// $identity (identity): Its id or name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 20): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (face:Face)-[:MEMBER_OF]->(identity)
WHERE (coalesce($start, $end) IS NULL OR EXISTS {
  MATCH (face)-[:APPEARS_IN]->(media:Media)
  WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
})
WITH identity, face ORDER BY face.confidence, face.id LIMIT $limit
OPTIONAL MATCH (face)-[edge:SIMILAR_TO]->(other:Face)-[:MEMBER_OF]->(theirs:Identity)
WHERE theirs <> identity
WITH face, edge, other, theirs ORDER BY edge.similarity DESC
WITH face, head(collect(other.id)) AS rival_face, head(collect(theirs.id)) AS rival_identity,
  max(edge.similarity) AS similarity
RETURN face.id AS face, face.confidence AS confidence, rival_face, rival_identity, similarity AS rival_similarity
ORDER BY confidence, face

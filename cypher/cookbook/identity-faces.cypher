// An identity's faces, best fit first.
// $identity (identity): Its id.
// $limit (count = 1000): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (face:Face)-[:MEMBER_OF]->(identity)
OPTIONAL MATCH (face)-[:APPEARS_IN]->(media:Media)
RETURN face.id AS face, face.confidence AS confidence, collect(media.id) AS media
ORDER BY confidence DESC, face
LIMIT $limit

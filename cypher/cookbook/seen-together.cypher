// The photos and videos in which two identities both appear.
// $first (identity): One identity's id.
// $second (identity): The other's.
// $limit (count = 100): The most rows to give.
MATCH (:Identity {collection: $collection, id: $first})-[:MERGED_INTO*0..]->(a:Identity {status: 'active'})
MATCH (:Identity {collection: $collection, id: $second})-[:MERGED_INTO*0..]->(b:Identity {status: 'active'})
MATCH (a)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)<-[:APPEARS_IN]-(:Face)-[:MEMBER_OF]->(b)
RETURN DISTINCT media.id AS media, media.taken_at AS taken_at, media.place AS place
ORDER BY taken_at, media
LIMIT $limit

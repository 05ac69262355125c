// When and where an identity was seen, earliest first, with undated media last.
// $identity (identity): Its id.
// $limit (count = 1000): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(face:Face)-[seen:APPEARS_IN]->(media:Media)
RETURN media.taken_at AS taken_at, media.place AS place, media.location.latitude AS latitude,
  media.location.longitude AS longitude, media.id AS media, seen.time AS seconds, face.id AS face
ORDER BY taken_at, media, seconds, face
LIMIT $limit

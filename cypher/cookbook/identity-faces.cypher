// An identity's faces, best fit first.
// $identity (identity): Its id or name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 1000): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (face:Face)-[:MEMBER_OF]->(identity)
WHERE (coalesce($start, $end) IS NULL OR EXISTS {
  MATCH (face)-[:APPEARS_IN]->(media:Media)
  WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
})
OPTIONAL MATCH (face)-[:APPEARS_IN]->(media:Media) WHERE media.uris IS NOT NULL
RETURN face.id AS face, face.confidence AS confidence, collect(media.id) AS media
ORDER BY confidence DESC, face
LIMIT $limit

// The merges and splits that lead to an identity or away from it.
// $identity (past identity): Its id.
// $limit (count = 1000): The most rows to give.
MATCH (start:Identity {collection: $collection, id: $identity})
CALL (start) {
  MATCH (start)-[:MERGED_INTO|SPLIT_FROM*0..]->(later:Identity)
  WITH DISTINCT later AS source
  MATCH (source)-[link:MERGED_INTO|SPLIT_FROM]->(target:Identity)
  RETURN source, link, target
  UNION
  MATCH (start)<-[:MERGED_INTO|SPLIT_FROM*0..]-(earlier:Identity)
  WITH DISTINCT earlier AS target
  MATCH (source:Identity)-[link:MERGED_INTO|SPLIT_FROM]->(target)
  RETURN source, link, target
}
RETURN source.id AS source, type(link) AS link, target.id AS target, link.run AS cause, source.status AS source_status
ORDER BY source, link, target
LIMIT $limit

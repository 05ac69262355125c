// No value is trusted to have its type.
MATCH (i:Identity)
USING INDEX i:Identity(collection, id)
WHERE i.collection = $collection AND i.id > $after
WITH i ORDER BY i.collection, i.id LIMIT $limit
RETURN collect([
  elementId(i), i.id, toStringOrNull(i.status), CASE WHEN i.size IS :: INTEGER THEN i.size END,
  CASE WHEN i.quality IS :: FLOAT AND 0 <= i.quality <= 1 THEN i.quality END, i:Stale,
  COUNT { (i)<-[:MEMBER_OF]-() }, toStringOrNull(i.merged_into), [(i)-[:MERGED_INTO]->(heir) | heir.id]
])

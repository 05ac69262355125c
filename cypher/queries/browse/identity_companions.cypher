// The identities in the same photos and videos, the most frequent first.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
MATCH (i)<-[:MEMBER_OF]-()-[:APPEARS_IN]->(m)
WITH DISTINCT i, m
MATCH (m)<-[:APPEARS_IN]-()-[:MEMBER_OF]->(other:Identity)
WHERE other <> i
WITH other, collect(DISTINCT m) AS shared
ORDER BY size(shared) DESC, other.id SKIP $skip LIMIT $limit
RETURN other.id AS id, size(shared) AS shared

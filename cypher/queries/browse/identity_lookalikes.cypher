// Judged by a sample of its faces, so that a large identity costs no more than a small one.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
MATCH (i)<-[:MEMBER_OF]-(f)
WITH i, f LIMIT 500
MATCH (f)-[edge:SIMILAR_TO]-(other)
MATCH (other)-[:MEMBER_OF]->(rival:Identity)
WHERE rival <> i
RETURN rival.id AS id, max(edge.similarity) AS similarity ORDER BY similarity DESC, id SKIP $skip LIMIT $limit

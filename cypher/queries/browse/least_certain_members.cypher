MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
MATCH (i)<-[:MEMBER_OF]-(f)
RETURN {id: f.id} ORDER BY f.confidence, f.id SKIP $skip LIMIT $limit

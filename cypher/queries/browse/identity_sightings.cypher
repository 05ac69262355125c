// Its faces that have a source, the earliest first and the undated last.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
MATCH (i)<-[:MEMBER_OF]-(f)-[seen:APPEARS_IN]->(m)
RETURN {id: f.id} ORDER BY m.taken_at, m.id, seen.time, f.id SKIP $skip LIMIT $limit

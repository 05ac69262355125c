MATCH (s:Session {id: $id})-[:SIGNED_IN_WITH]->(t)
WHERE s.expires_at > datetime()
RETURN properties(t)

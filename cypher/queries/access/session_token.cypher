// The token that a session signed in with, unless the session has ended.
MATCH (s:Session {id: $id})-[:SIGNED_IN_WITH]->(t)
WHERE s.expires_at > datetime()
RETURN properties(t)

// Unless it has ended. One of single sign-on has no token.
MATCH (s:Session {id: $id})
WHERE s.expires_at > datetime()
RETURN s {.*, token: head([(s)-[:SIGNED_IN_WITH]->(t) | properties(t)])}

// A session lives by its link to the Token node, and a restore replaces those nodes.
MATCH (t:Token {id: $token})
CREATE (:Session {id: $id, expires_at: datetime() + duration({seconds: $seconds})})-[:SIGNED_IN_WITH]->(t)

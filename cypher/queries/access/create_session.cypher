// A token's session lives by its link to the Token node, and a restore replaces those nodes.
CREATE (s:Session {id: $id, expires_at: datetime() + duration({seconds: $seconds})})
SET s += $properties
WITH s
MATCH (t:Token {id: $token})
CREATE (s)-[:SIGNED_IN_WITH]->(t)

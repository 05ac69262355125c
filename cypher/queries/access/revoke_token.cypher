MATCH (t:Token {id: $id})
SET t.revoked_at = coalesce(t.revoked_at, datetime($at), datetime())
RETURN properties(t)

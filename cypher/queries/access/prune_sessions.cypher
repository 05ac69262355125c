MATCH (s:Session)
WHERE s.expires_at < datetime()
WITH s LIMIT 1000
DETACH DELETE s

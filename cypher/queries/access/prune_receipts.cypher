MATCH (r:Receipt)
WHERE r.expires_at < datetime()
WITH r LIMIT $limit
DELETE r
RETURN count(*)

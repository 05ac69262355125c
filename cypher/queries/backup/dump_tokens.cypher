MATCH (t:Token)
WHERE t.id IS NOT NULL
RETURN properties(t) ORDER BY t.id

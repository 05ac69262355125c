MATCH (c:Collection)
WHERE c.name IS NOT NULL
RETURN properties(c) ORDER BY c.name

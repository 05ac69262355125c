MATCH (c:Collection)
WHERE c.name IS NOT NULL
RETURN c.name ORDER BY c.name

MATCH (w:Worker)
WHERE w.id IS NOT NULL AND w.until > timestamp()
RETURN properties(w) ORDER BY w.id

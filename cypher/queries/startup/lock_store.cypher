MATCH (s:Store {key: 'store'})
SET s.locked = coalesce(s.locked, 0) + 1
RETURN properties(s)

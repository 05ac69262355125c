MERGE (s:Store {key: 'store'})
ON CREATE SET s.id = $id, s.key_check = $key_check
SET s.format = $format
RETURN properties(s)

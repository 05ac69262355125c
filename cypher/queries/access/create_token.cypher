CREATE (t:Token {id: $id})
SET t += $properties
RETURN properties(t)

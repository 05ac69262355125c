MATCH (t:Token {id: $id})
RETURN properties(t)

MATCH (t:Token {id: $id})
SET t.hash = $hash

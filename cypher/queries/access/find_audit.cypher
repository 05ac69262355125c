MATCH (a:Audit {id: $id})
RETURN a.id AS id, a.body AS body

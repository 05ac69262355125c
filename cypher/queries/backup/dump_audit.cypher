MATCH (n:Audit)
USING INDEX SEEK n:Audit(id)
WHERE n.id > ''
RETURN [id(n), labels(n), properties(n), []]

MATCH (n:Audit)
USING INDEX SEEK n:Audit(id)
WHERE n.id > ''
RETURN [elementId(n), labels(n), properties(n), []]

// The audit log, with the other nodes that belong to no collection and that nothing starts work from.
CALL () {
  MATCH (n:Audit) USING INDEX SEEK n:Audit(id) WHERE n.id > '' RETURN n
  UNION ALL
  MATCH (n:SavedQuery) USING INDEX SEEK n:SavedQuery(name) WHERE n.name > '' RETURN n
}
RETURN [elementId(n), labels(n), properties(n), []]

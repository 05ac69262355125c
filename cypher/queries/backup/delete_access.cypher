// Every token, and up to $limit audit events and receipts. The caller repeats it until it deletes nothing.
CALL () {
  MATCH (n:Token) RETURN n
  UNION ALL
  MATCH (n:Audit) USING INDEX SEEK n:Audit(id) WHERE n.id > '' RETURN n LIMIT $limit
  UNION ALL
  MATCH (n:Receipt) USING INDEX SEEK n:Receipt(id) WHERE n.id > '' RETURN n LIMIT $limit
}
DETACH DELETE n
RETURN count(*)

// Every token, webhook and saved query, and up to $limit each of the others. The caller repeats it until it deletes nothing.
CALL () {
  MATCH (n:Token) RETURN n
  UNION ALL
  MATCH (n:Webhook) RETURN n
  UNION ALL
  MATCH (n:SavedQuery) USING INDEX SEEK n:SavedQuery(name) WHERE n.name > '' RETURN n
  UNION ALL
  MATCH (n:Session) USING INDEX SEEK n:Session(id) WHERE n.id > '' RETURN n LIMIT $limit
  UNION ALL
  MATCH (n:Delivery) USING INDEX SEEK n:Delivery(webhook, number) WHERE n.webhook > '' AND n.number >= 0
  RETURN n LIMIT $limit
  UNION ALL
  MATCH (n:Audit) USING INDEX SEEK n:Audit(id) WHERE n.id > '' RETURN n LIMIT $limit
  UNION ALL
  MATCH (n:Receipt) USING INDEX SEEK n:Receipt(id) WHERE n.id > '' RETURN n LIMIT $limit
}
DETACH DELETE n
RETURN count(*)

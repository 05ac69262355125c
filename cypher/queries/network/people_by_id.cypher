MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, id)
WHERE i.collection = $collection AND i.id > $after AND i.community IS NOT NULL
WITH i ORDER BY i.collection, i.id LIMIT $limit
RETURN i.id AS id, i.name AS name, i.size AS size, i.community AS community, i.bridging AS bridging,
  COUNT { (i)-[:APPEARS_WITH]-({status: 'active'}) } AS links

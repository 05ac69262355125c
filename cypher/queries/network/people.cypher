// Those who bridge most come first.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, bridging)
WHERE i.collection = $collection AND i.bridging >= 0 AND ($community IS NULL OR i.community = $community)
WITH i ORDER BY i.bridging DESC, i.size DESC, i.id SKIP $skip LIMIT $limit
RETURN i.id AS id, i.name AS name, i.size AS size, i.community AS community, i.bridging AS bridging,
  COUNT { (i)-[:APPEARS_WITH]-({status: 'active'}) } AS links

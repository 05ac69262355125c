// The last id of a page of identities, and what the network has left on any of them.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, id)
WHERE i.collection = $collection AND i.id > $after
WITH i ORDER BY i.collection, i.id LIMIT $limit
WITH i, COUNT { (i)-[:APPEARS_WITH]->() } AS links
RETURN max(i.id) AS last,
  collect(CASE WHEN links > 0 OR i.community IS NOT NULL THEN [i.id, i.community, i.bridging, i._network, links] END) AS found

// Each with its size, and its people with most faces.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, bridging)
WHERE i.collection = $collection AND i.bridging >= 0
WITH i ORDER BY i.size DESC, i.id
RETURN i.community AS id, count(*) AS people, collect(i.id)[..3] AS largest
ORDER BY id SKIP $skip LIMIT $limit

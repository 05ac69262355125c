MATCH (i:Identity {collection: $collection, id: $id})-[link:APPEARS_WITH]-(other {status: 'active'})
USING INDEX i:Identity(collection, id)
WITH i, link, other ORDER BY link.weight DESC, other.id SKIP $skip LIMIT $limit
RETURN i.id AS source, i.name AS source_name, other.id AS target, other.name AS target_name,
  link.count AS count, link.weight AS weight, link.first AS first, link.last AS last

// A page of them, after the one from $source to $target.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, id)
WHERE i.collection = $collection AND i.id >= $source AND i.community IS NOT NULL
MATCH (i)-[link:APPEARS_WITH]->(other)
WHERE other.community IS NOT NULL AND (i.id > $source OR other.id > $target)
WITH i, link, other ORDER BY i.collection, i.id, other.id LIMIT $limit
RETURN i.id AS source, i.name AS source_name, other.id AS target, other.name AS target_name,
  link.count AS count, link.weight AS weight, link.first AS first, link.last AS last

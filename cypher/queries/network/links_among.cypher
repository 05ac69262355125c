UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})-[link:APPEARS_WITH]->(other)
USING INDEX i:Identity(collection, id)
WHERE other.id IN $ids
WITH i, link, other ORDER BY link.weight DESC, i.id, other.id LIMIT $limit
RETURN i.id AS source, i.name AS source_name, other.id AS target, other.name AS target_name,
  link.count AS count, link.weight AS weight, link.first AS first, link.last AS last

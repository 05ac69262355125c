UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
WHERE i.community IS NOT NULL
RETURN i.id AS id, i.name AS name, i.size AS size, i.community AS community, i.bridging AS bridging,
  COUNT { (i)-[:APPEARS_WITH]-({status: 'active'}) } AS links

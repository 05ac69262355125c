// `_network` is a hash of the links that start at the identity. One that has been retired meanwhile gets nothing.
UNWIND $people AS person
MATCH (i:Identity {collection: $collection, id: person[0]})
USING INDEX i:Identity(collection, id)
WITH i, CASE i.status WHEN 'active' THEN person ELSE [i.id, null, null, null, []] END AS person
SET i.community = person[1], i.bridging = person[2], i._network = person[3]
WITH i, person[4] AS links
WHERE links IS NOT NULL
FOREACH (old IN [(i)-[old:APPEARS_WITH]->() | old] | DELETE old)
WITH i, links
UNWIND links AS link
MATCH (other:Identity {collection: $collection, id: link[0]})
USING INDEX other:Identity(collection, id)
WHERE other.status = 'active'
CREATE (i)-[:APPEARS_WITH {
  count: link[1], weight: link[2],
  first: CASE WHEN link[3] IS NOT NULL THEN datetime({epochMillis: link[3]}) END,
  last: CASE WHEN link[4] IS NOT NULL THEN datetime({epochMillis: link[4]}) END
}]->(other)

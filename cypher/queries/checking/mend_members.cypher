// An item is a face's node, and the id of its identity. A face that is left with none waits for one.
UNWIND $items AS item
MATCH (f)
WHERE elementId(f) = item[0]
FOREACH (member IN [(f)-[member:MEMBER_OF]->() | member] | DELETE member)
WITH f, item[1] AS id
OPTIONAL MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
FOREACH (_ IN CASE WHEN i IS NULL THEN [1] ELSE [] END |
  SET f:Waiting
  REMOVE f.identity_id, f.identity_quality, f.confidence, f._since
)
FOREACH (_ IN CASE WHEN i IS NULL THEN [] ELSE [1] END |
  SET f.identity_id = id, f._since = coalesce(f._since, $seq), i.version = coalesce(i.version, 0) + 1, i:Stale
  CREATE (f)-[:MEMBER_OF]->(i)
)

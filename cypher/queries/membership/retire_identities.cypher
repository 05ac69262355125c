// Without size and scores it drops out of the indexes that list identities.
UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item.id})
USING INDEX i:Identity(collection, id)
WHERE i.status <> 'erased'
SET i = i {
  .collection, .id, .name, .notes, .metadata, ._has_metadata, ._edits, .born, .created_at,
  status: item.status, version: i.version + 1, merged_into: item.heir, successors: item.successors
}
REMOVE i:Stale
WITH i, item
MATCH (heir:Identity {collection: $collection, id: item.heir})
USING INDEX heir:Identity(collection, id)
CREATE (i)-[:MERGED_INTO {run: $cause}]->(heir)

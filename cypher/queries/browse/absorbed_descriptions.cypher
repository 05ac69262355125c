// The names and notes of the identities that have merged into this one, through any chain.
MATCH (i:Identity {collection: $collection, id: $id})<-[:MERGED_INTO*]-(old)
USING INDEX i:Identity(collection, id)
WITH DISTINCT old
WHERE coalesce(old.name, old.notes) IS NOT NULL
RETURN old {.id, .name, .notes} ORDER BY old.born, old.id LIMIT $limit

// The identities whose own metadata has one of $parts in its JSON text, each with the last of its heirs or else itself.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, _has_metadata)
WHERE i.collection = $collection AND i._has_metadata = true AND any(part IN $parts WHERE normalize(i.metadata) CONTAINS part)
MATCH (i)-[:MERGED_INTO*0..]->(heir)
WHERE heir.status <> 'merged'
RETURN i.id AS id, i.metadata AS metadata, heir.id AS heir ORDER BY i.id

// Each of these ids with each identity that has metadata and has merged into it, through any chain. The oldest is first.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})<-[:MERGED_INTO*]-(old)
USING INDEX i:Identity(collection, id)
WHERE old._has_metadata
WITH DISTINCT id, old
RETURN id, properties(old) AS absorbed ORDER BY old.born, old.id

// The ids that it split from, and those that merged straight into it.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
RETURN COLLECT { MATCH (i)-[:SPLIT_FROM]->(origin) RETURN origin.id ORDER BY origin.id } AS split_from,
       COLLECT { MATCH (i)<-[:MERGED_INTO]-(old) RETURN old.id ORDER BY old.id } AS merged_from

MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
RETURN [(i)-[:SPLIT_FROM]->(origin) | origin.id] AS split_from, [(i)<-[:MERGED_INTO]-(old) | old.id] AS merged_from

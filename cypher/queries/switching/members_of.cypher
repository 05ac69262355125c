UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN id, [(i)<-[:MEMBER_OF]-(f) | f._row] AS rows

MATCH (i:Identity {collection: $collection, id: $id})<-[:MEMBER_OF]-(f)
USING INDEX i:Identity(collection, id)
RETURN collect(f._row)

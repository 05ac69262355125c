// Each identity's size, and up to $limit of its faces that are not weak.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN collect([id, i.size, COLLECT { MATCH (i)<-[:MEMBER_OF]-(f) WHERE f._weak IS NULL RETURN f._row LIMIT $limit }])

// Those whose size is not their number of faces, after an erasure during a publish.
MATCH (i:Identity)
USING INDEX i:Identity(collection, size, id)
WHERE i.collection = $collection AND i.size >= 0 AND i.id IS NOT NULL AND i.size <> COUNT { (i)<-[:MEMBER_OF]-() }
RETURN collect(i.id)

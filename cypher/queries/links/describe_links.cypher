UNWIND $ids AS id
MATCH (l:Link {id: id})
RETURN id, l.status AS status, l._rank AS rank, l.similarity AS similarity, l.confidence AS confidence, l.by AS by,
  l.at AS at, COLLECT {
    MATCH (end:LinkEnd {link: id})
    MATCH (i:Identity {collection: end.collection, id: end.identity})
    USING INDEX i:Identity(collection, id)
    RETURN {collection: i.collection, identity: i.id, name: i.name, size: i.size, faces: COLLECT {
      MATCH (i)<-[:MEMBER_OF]-(f) RETURN f.id LIMIT $faces
    }} ORDER BY end.collection = l.collections[1]
  } AS sides

// The SET is for the lock, since a write in the other collection may be moving the other end.
UNWIND $ids AS id
MATCH (l:Link {id: id})
SET l._writes = coalesce(l._writes, 0) + 1
WITH id
MATCH (end:LinkEnd {link: id})
MATCH (i:Identity {collection: end.collection, id: end.identity})-[drawn:SAME_PERSON {link: id}]-()
USING INDEX i:Identity(collection, id)
WITH DISTINCT drawn
DELETE drawn

// Each link with its status, its identity here, and the collection and the identity at its other end.
MATCH (end:LinkEnd)
USING INDEX SEEK end:LinkEnd(collection, identity)
WHERE end.collection = $collection AND end.identity > ''
MATCH (l:Link {id: end.link})
MATCH (other:LinkEnd {link: end.link})
WHERE other <> end
RETURN l.id AS id, l.status AS status, end.identity AS own, other.collection AS collection, other.identity AS identity

// As member_page, at the cost of sorting the whole identity. While a run is switching, identity_id is ahead of these.
MATCH (i:Identity {collection: $collection, id: $id})<-[:MEMBER_OF]-(f)
USING INDEX i:Identity(collection, id)
WHERE f.id > $after
WITH f ORDER BY f.id LIMIT $limit
RETURN f {.*, identity_id: $id, _added: null, _was: null, _was_since: null, _was_until: null}

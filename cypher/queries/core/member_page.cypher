// An identity's faces, in the order of their ids.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, identity_id, id)
WHERE f.collection = $collection AND f.identity_id = $id AND f.id > $after
WITH f ORDER BY f.collection, f.identity_id, f.id LIMIT $limit
RETURN f {.*, _added: null, _was: null, _was_since: null, _was_until: null}

// Each filter is a property's name and the values that it may have.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row > $after AND all(filter IN $filters WHERE f[filter[0]] IN filter[1])
WITH f ORDER BY f.collection, f._row LIMIT $limit
RETURN f {.*, _added: null, _was: null, _was_since: null, _was_until: null}

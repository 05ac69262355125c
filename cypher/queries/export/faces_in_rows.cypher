// The driver is slow to unpack dates, and a face's history can be long, so both are left out.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= $first AND f._row < $end
WITH f ORDER BY f.collection, f._row
RETURN f {.*, _added: null, _was: null, _was_since: null, _was_until: null}

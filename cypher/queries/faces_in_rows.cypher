// The driver is slow to unpack dates, and a face's history can be long, so both are left out.
MATCH (f:Face)
WHERE f.collection = $collection AND f._row >= $first AND f._row < $end
RETURN f {.*, _added: null, _was: null, _was_since: null, _was_until: null} ORDER BY f.collection, f._row

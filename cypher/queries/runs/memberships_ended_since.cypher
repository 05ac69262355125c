// For each face that has moved since $seq, the identity that it had then.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _left)
WHERE f.collection = $collection AND f._left > $seq
UNWIND range(0, size(f._was) - 1) AS n
WITH f, n
WHERE f._was_since[n] <= $seq < f._was_until[n]
RETURN collect([f._row, f._was[n]])

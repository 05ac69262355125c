// An identity and a row, for each face that was among the last to leave it.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _left)
WHERE f.collection = $collection AND f._left >= 0
UNWIND [n IN range(0, size(f._was) - 1) WHERE f._was[n] IN $ids] AS n
WITH f._was[n] AS id, f._was_until[n] AS until, collect(f._row) AS rows
ORDER BY until DESC
WITH id, head(collect(rows)) AS rows
UNWIND rows AS row
RETURN [id, row]

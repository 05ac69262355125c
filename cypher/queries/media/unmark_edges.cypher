// The mark 0 has the next run go over a face's edges, even if it finds the same neighbours.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end AND f._edges <> 0
SET f._edges = 0

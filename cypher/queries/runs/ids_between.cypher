MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
RETURN collect([f._row, f.id])

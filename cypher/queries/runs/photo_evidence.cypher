// For each face: whether it is weak, and the number of the photo that it was seen in.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
RETURN collect([f._row, coalesce(f._weak, false), coalesce(f._photo, -1)])

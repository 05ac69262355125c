// Those that are in a photo or video, and have no number for it.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end AND f._photo IS NULL AND EXISTS { (f)-[:APPEARS_IN]->() }
RETURN f {.*, _added: null}

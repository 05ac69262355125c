// id() is quicker to match by than a key, and smaller to hold than elementId(). It lasts until a node is deleted.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
RETURN collect(f._row) AS rows, collect(id(f)) AS nodes

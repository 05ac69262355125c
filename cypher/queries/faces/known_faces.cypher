// The row of each id that exists, and with $whole the face too.
UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
RETURN collect([id, f._row, CASE WHEN $whole THEN properties(f) END])

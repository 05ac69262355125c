// With $earlier, also the ids of the faces that each has replaced, which a backup may still hold.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
UNWIND [f.id] + CASE WHEN $earlier THEN coalesce(f._replaced, []) ELSE [] END AS id
RETURN collect([row, id])

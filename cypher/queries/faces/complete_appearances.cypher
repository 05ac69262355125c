// Gives media the offsets of their times, and returns the rows of the faces that appear nowhere yet.
UNWIND $appearances AS seen
MATCH (f:Face {collection: $collection, _row: seen.row})
USING INDEX f:Face(collection, _row)
OPTIONAL MATCH (f)-[:APPEARS_IN]->(m)
FOREACH (_ IN CASE WHEN m.utc_offset IS NULL AND m.taken_at = datetime(seen.taken_at) THEN [1] ELSE [] END |
  SET m.utc_offset = seen.utc_offset
)
RETURN collect(CASE WHEN m IS NULL THEN seen.row END)

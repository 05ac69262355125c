// The stops of those of the two faces that have one, and whether a person has said that these two are the same.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})-[:APPEARS_IN]->(m)
USING INDEX f:Face(collection, _row)
WHERE m.location IS NOT NULL AND m.taken_at IS NOT NULL
WITH collect([
  m.taken_at.epochSeconds, m.location.latitude, m.location.longitude,
  toInteger(m.utc_offset IS NULL AND m.taken_at = datetime.truncate('day', m.taken_at)),
  toInteger(m.utc_offset IS NULL AND m.sha256 IS NOT NULL)
]) AS stops, collect([
  (f)<-[binds:BINDS]-(d) WHERE binds.released_by IS NULL AND NOT d.undone AND d.kind = $same | d.id
]) AS said
RETURN stops, coalesce(any(id IN said[0] WHERE id IN said[1]), false) AS answered

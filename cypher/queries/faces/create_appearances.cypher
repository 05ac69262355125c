// Also creates the Media nodes. The first face that gives a time or a place sets it.
UNWIND $appearances AS seen
MATCH (f:Face {collection: $collection, _row: seen.row})
USING INDEX f:Face(collection, _row)
MERGE (m:Media {collection: $collection, id: seen.media})
ON CREATE SET m.uris = CASE WHEN seen.uri IS NOT NULL THEN [seen.uri] END,
    m.kind = CASE WHEN seen.uri IS NULL THEN 'sighting' END
// In one step, since Neo4j may finish one clause for every row before it begins the next.
FOREACH (_ IN CASE WHEN m.taken_at IS NULL THEN [1] ELSE [] END |
  SET m.taken_at = datetime(seen.taken_at), m.utc_offset = seen.utc_offset
)
SET m.place = coalesce(m.place, seen.place),
    m.location = coalesce(m.location, point({latitude: seen.location[0], longitude: seen.location[1]}))
CREATE (f)-[:APPEARS_IN {box: seen.box, time: seen.time}]->(m)

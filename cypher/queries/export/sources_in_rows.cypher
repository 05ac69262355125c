// When and where each face's photo or video was taken.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= $first AND f._row < $end
MATCH (f)-[:APPEARS_IN]->(m)
WHERE m.taken_at IS NOT NULL OR m.place IS NOT NULL OR m.location IS NOT NULL
RETURN f._row AS row, {
  media_taken_at: m.taken_at, media_place: m.place, media_latitude: m.location.latitude,
  media_longitude: m.location.longitude, utc_offset: m.utc_offset
} AS source

// What a person said of the time or the place comes before what the file says.
UNWIND $media AS item
MERGE (m:Media {collection: $collection, id: item.sha256})
SET m.uris = CASE WHEN m.sha256 IS NULL THEN item.uris ELSE m.uris + [uri IN item.uris WHERE NOT uri IN m.uris] END
SET m.utc_offset = CASE WHEN m.taken_at IS NULL THEN item.utc_offset ELSE m.utc_offset END
SET m.sha256 = item.sha256, m.kind = item.kind, m.width = item.width, m.height = item.height, m.faces = item.faces,
    m._finder = item.finder, m.taken_at = coalesce(m.taken_at, datetime(item.taken_at)),
    m.location = coalesce(m.location, point({latitude: item.location[0], longitude: item.location[1]}))
// A face that comes later than the others of its photo was still seen together with them.
WITH m, COLLECT { MATCH (m)<-[:APPEARS_IN]-(f) WHERE m.kind = 'photo' AND f._photo IS NOT NULL RETURN f ORDER BY f._row } AS faces
FOREACH (f IN [f IN faces WHERE f._photo <> faces[0]._photo] | SET f._photo = faces[0]._photo)

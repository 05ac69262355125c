// What a person said of the time or the place comes before what the file says.
UNWIND $media AS item
MERGE (m:Media {collection: $collection, id: item.sha256})
SET m.uris = CASE WHEN m.sha256 IS NULL THEN item.uris ELSE m.uris + [uri IN item.uris WHERE NOT uri IN m.uris] END
SET m.sha256 = item.sha256, m.kind = item.kind, m.width = item.width, m.height = item.height, m.faces = item.faces,
    m.taken_at = coalesce(m.taken_at, datetime(item.taken_at)),
    m.location = coalesce(m.location, point({latitude: item.location[0], longitude: item.location[1]}))

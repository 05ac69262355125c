MATCH (m:Media {collection: $collection, id: $id})
USING INDEX m:Media(collection, id)
RETURN m {.id, .uris, .kind, .sha256, .width, .height, .taken_at, .utc_offset, .place, .missing_since,
          latitude: m.location.latitude, longitude: m.location.longitude, faces: COUNT { (m)<-[:APPEARS_IN]-() }}

UNWIND $ids AS id
MATCH (m:Media {collection: $collection, id: id})
USING INDEX m:Media(collection, id)
RETURN m {.id, .kind, .sha256, .taken_at, .utc_offset, uri: m.uris[0], faces: COUNT { (m)<-[:APPEARS_IN]-() }}

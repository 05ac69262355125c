UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
RETURN f {.id, .identity_id, .confidence, ._row, ._ignored, ._weak, .start_time, .end_time} AS face,
  head([(f)-[:MEMBER_OF]->(i) | i {.name, .size}]) AS identity,
  head([(f)-[seen:APPEARS_IN]->(m) | m {
    .id, .sha256, .kind, .width, .height, .taken_at, .place, uri: m.uris[0], box: seen.box, time: seen.time,
    latitude: m.location.latitude, longitude: m.location.longitude
  }]) AS media

// Faces as a page shows them. `vouched` says that a person has named or tied the face.
UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
OPTIONAL MATCH (f)-[:MEMBER_OF]->(i:Identity)
RETURN f {.*, identity_id: i.id, _added: null, _was: null, _was_since: null, _was_until: null} AS face,
  i.name AS name, i.size AS size,
  f._anchor IS NOT NULL OR EXISTS {
    MATCH (f)<-[b:BINDS]-(d) WHERE b.released_by IS NULL AND NOT d.undone AND d.kind IN $vouching
  } AS vouched,
  head([(f)-[seen:APPEARS_IN]->(m) | m {
    .id, .sha256, .kind, .width, .height, .taken_at, .utc_offset, .place, uri: m.uris[0], box: seen.box, time: seen.time,
    latitude: m.location.latitude, longitude: m.location.longitude
  }]) AS media

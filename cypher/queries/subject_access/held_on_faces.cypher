UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
RETURN {
  face: properties(f),
  seen_in: [(f)-[seen:APPEARS_IN]->(m) | m {.id, .uris, .kind, .taken_at, .place, .location, box: seen.box, time: seen.time}],
  decisions: [(f)<-[:BINDS]-(d) | d {.id, .kind, .by, .at, .note, .undone}],
  spot_checks: [(f)-[pair:SPOT_CHECKED]-() | pair {.check, .answer}],
  similarities: [(f)-[edge:SIMILAR_TO]->() | edge.similarity]
}

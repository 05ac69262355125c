// A request is a collection, a probe's number, and rows, the nearest first. The one extra entry of each makes room for
// the faces that have no identity.
UNWIND $requests AS request
CALL (request) {
  UNWIND range(0, size(request[2]) - 1) AS place
  MATCH (face:Face {collection: request[0], _row: request[2][place]})
  USING INDEX face:Face(collection, _row)
  WHERE face._ignored IS NULL
  OPTIONAL MATCH (face)-[:MEMBER_OF]->(identity:Identity)
  WITH identity, face, place ORDER BY place
  WITH identity, min(place) AS first, collect([place, face]) AS hits
  RETURN identity, hits ORDER BY first LIMIT $limit + 1
}
RETURN request[0] AS collection, request[1] AS probe,
  identity.id AS id, identity.name AS name, identity.size AS size, identity.quality AS quality,
  [hit IN hits[..CASE WHEN identity IS NULL THEN $limit ELSE $best END] | [hit[0], head([face IN [hit[1]] | face {
    .*, _added: null, _was: null, _was_since: null, _was_until: null
  }])]] AS best

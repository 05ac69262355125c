// $rows are nearest first. The one extra entry makes room for the faces that have no identity.
UNWIND range(0, size($rows) - 1) AS place
MATCH (face:Face {collection: $collection, _row: $rows[place]})
WHERE face._ignored IS NULL
WITH face, place ORDER BY place
WITH head([(face)-[:MEMBER_OF]->(home:Identity) | home.id]) AS id, min(place) AS first, collect([place, face]) AS hits
ORDER BY first LIMIT $limit + 1
OPTIONAL MATCH (identity:Identity {collection: $collection, id: id})
RETURN id, identity.name AS name, identity.size AS size, identity.quality AS quality,
  [hit IN hits[..CASE WHEN id IS NULL THEN $limit ELSE $best END] |
    [hit[0], head([face IN [hit[1]] | face {.*, identity_id: id}])]] AS best
ORDER BY first

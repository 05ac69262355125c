// The faces that have a box in a still picture, less those that a person set aside.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row >= $first AND f._row < $end AND f._ignored IS NULL
MATCH (f)-[seen:APPEARS_IN]->(m)
WHERE seen.box IS NOT NULL AND seen.time IS NULL AND coalesce(m.kind, 'photo') = 'photo'
RETURN f.identity_id AS identity, seen.box AS box, m.id AS media, coalesce(m.uris, [m.id]) AS uris,
       m.width AS width, m.height AS height
ORDER BY f._row

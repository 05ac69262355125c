// The file that each face was found in, and where in it.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
OPTIONAL MATCH (f)-[seen:APPEARS_IN]->(m:Media) WHERE m.sha256 IS NOT NULL
RETURN row, f.id AS id, m.sha256 AS sha256, m._retagged AS retagged, m.uris AS uris, seen.box AS box, seen.time AS time

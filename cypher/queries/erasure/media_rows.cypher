MATCH (m:Media {collection: $collection, id: $id})
USING INDEX m:Media(collection, id)
RETURN COLLECT { MATCH (f)-[:APPEARS_IN]->(m) RETURN DISTINCT f._row }

// All who were seen together with one of these faces, themselves included: row, photo and identity.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})-[:APPEARS_IN]->(m)
USING INDEX f:Face(collection, _row)
WITH DISTINCT m, f._photo AS photo
MATCH (m)<-[:APPEARS_IN]-(other {_photo: photo})
RETURN collect([other._row, photo, other.identity_id])

// A Media node that only metadata made goes with its last face.
MATCH (f:Face {collection: $collection, id: $id})-[seen:APPEARS_IN]->(m:Media {id: $media})
USING INDEX f:Face(collection, id)
DELETE seen
WITH m
WHERE m.sha256 IS NULL AND NOT (m)<-[:APPEARS_IN]-()
DELETE m

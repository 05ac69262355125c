// A photo stays on record with no faces, so that it is not analysed again, unless it is one of those named.
UNWIND [id IN $ids WHERE NOT id IN $named] + $named AS id
MATCH (m:Media {collection: $collection, id: id})
USING INDEX m:Media(collection, id)
WITH collect(m.sha256) AS hashes,
     collect(CASE WHEN id IN $named OR (m.sha256 IS NULL AND NOT EXISTS { (m)<-[:APPEARS_IN]-() }) THEN m END) AS doomed
FOREACH (m IN doomed | DETACH DELETE m)
RETURN hashes, size(doomed) AS deleted

// A photo stays on record with no faces, so that it is not analysed again, unless it is the one named.
UNWIND CASE WHEN $named IS NULL OR $named IN $ids THEN $ids ELSE $ids + $named END AS id
MATCH (m:Media {collection: $collection, id: id})
USING INDEX m:Media(collection, id)
WITH collect(m.sha256) AS hashes,
     collect(CASE WHEN id = $named OR (m.sha256 IS NULL AND NOT EXISTS { (m)<-[:APPEARS_IN]-() }) THEN m END) AS doomed
FOREACH (m IN doomed | DETACH DELETE m)
RETURN hashes, size(doomed) AS deleted

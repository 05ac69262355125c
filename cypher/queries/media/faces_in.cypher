UNWIND $ids AS id
MATCH (m:Media {collection: $collection, id: id})<-[seen:APPEARS_IN]-(f)
USING INDEX m:Media(collection, id)
RETURN id AS media, properties(f) AS face, seen.box AS box, seen.time AS time
ORDER BY f._row

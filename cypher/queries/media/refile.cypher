// Gives the rows of the faces that named the path which is no longer in use.
UNWIND $items AS item
MATCH (m:Media {collection: $collection, id: item.id})
USING INDEX m:Media(collection, id)
SET m += item.changes
WITH m, item
WHERE item.left IS NOT NULL
MATCH (m)<-[:APPEARS_IN]-(f {media: item.left})
SET f.media = m.uris[0]
RETURN collect(f._row)

UNWIND $ids AS id
MATCH (m:Media {collection: $collection, id: id})
USING INDEX m:Media(collection, id)
RETURN id, coalesce(m.uris[0], 'No photo') AS path

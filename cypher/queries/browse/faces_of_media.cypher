UNWIND $ids AS id
MATCH (m:Media {collection: $collection, id: id})<-[:APPEARS_IN]-(f)
USING INDEX m:Media(collection, id)
RETURN f.id LIMIT $limit

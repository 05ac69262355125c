// Without stamps, a file that comes back is read, and so loses the mark.
UNWIND $ids AS id
MATCH (m:Media {collection: $collection, id: id})
USING INDEX m:Media(collection, id)
SET m.missing_since = coalesce(m.missing_since, datetime())
REMOVE m._stamps

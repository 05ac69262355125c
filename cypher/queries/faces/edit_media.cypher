MATCH (m:Media {collection: $collection, id: $id})
USING INDEX m:Media(collection, id)
SET m += $changes
SET m.taken_at = datetime(m.taken_at), m.location = CASE
  WHEN $changes.location IS NULL THEN m.location
  ELSE point({latitude: $changes.location[0], longitude: $changes.location[1]})
END

// Identity, Face or Media, for each text that is the id of one.
UNWIND $ids AS id
WITH id, CASE
  WHEN EXISTS { MATCH (i:Identity {collection: $collection, id: id}) USING INDEX i:Identity(collection, id) } THEN 'Identity'
  WHEN EXISTS { MATCH (f:Face {collection: $collection, id: id}) USING INDEX f:Face(collection, id) } THEN 'Face'
  WHEN EXISTS { MATCH (m:Media {collection: $collection, id: id}) USING INDEX m:Media(collection, id) } THEN 'Media'
END AS kind
WHERE kind IS NOT NULL
RETURN id, kind

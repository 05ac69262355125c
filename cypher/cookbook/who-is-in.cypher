// The faces in one photo or video, with their identities.
// $media (media): Its id, or its file's name.
MATCH (:Media {collection: $collection, id: $media})<-[seen:APPEARS_IN]-(face:Face)
OPTIONAL MATCH (face)-[:MEMBER_OF]->(identity:Identity)
RETURN face.id AS face, identity.id AS identity, identity.name AS name, face.confidence AS confidence,
  seen.box AS box, seen.time AS seconds
ORDER BY seconds, face

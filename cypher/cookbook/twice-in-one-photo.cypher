// Identities with two faces in one picture, which means two people, a mirror or a poster.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (media:Media {collection: $collection})
WHERE media.id IS NOT NULL AND coalesce(media.kind, '') <> 'video'
  AND ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
MATCH (media)<-[seen:APPEARS_IN]-(face:Face)-[:MEMBER_OF]->(identity:Identity)
WITH identity, media, seen, face ORDER BY face.id
WITH identity, media, seen.time AS seconds, collect(face.id) AS faces
WHERE size(faces) > 1
RETURN identity.id AS identity, identity.name AS name, media.id AS media, faces, media.uris[0] AS file
ORDER BY identity, media
LIMIT $limit

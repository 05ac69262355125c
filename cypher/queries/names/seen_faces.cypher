// The faces with these ids, and all that appear in these media items.
CALL () {
  UNWIND $ids AS id
  MATCH (f:Face {collection: $collection, id: id})
  USING INDEX f:Face(collection, id)
  RETURN f
  UNION
  UNWIND $media AS id
  MATCH (item:Media {collection: $collection, id: id})<-[:APPEARS_IN]-(f)
  USING INDEX item:Media(collection, id)
  RETURN f
}
OPTIONAL MATCH (f)-[seen:APPEARS_IN]->(m)
RETURN f.id AS id, f._row AS row, head([(f)-[:MEMBER_OF]->(i:Identity) | i.name]) AS name,
       coalesce(f._anchor = f.identity_id, false) AS anchored, f._named AS given, coalesce(f._weak, false) AS weak,
       m.id AS media, m.uris[0] AS uri, m.kind AS kind, [m.width, m.height] AS size, seen.box AS box,
       CASE m.kind WHEN 'video' THEN coalesce(f._photo, seen.time) ELSE seen.time END AS moment

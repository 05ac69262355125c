// As face_page, within one media item. No row if there is no such item.
MATCH (m:Media {collection: $collection, id: $id})
USING INDEX m:Media(collection, id)
RETURN COLLECT {
  MATCH (m)<-[seen:APPEARS_IN]-(f)
  WHERE f._row > $after AND all(filter IN $filters WHERE any(name IN filter.names WHERE f[name] IN filter.values OR CASE
    WHEN f[name] IS :: STRING NOT NULL THEN normalize(f[name]) IN filter.values
      OR (name IN f._json AND any(part IN filter.parts WHERE normalize(f[name]) CONTAINS part))
  END))
  WITH f, seen ORDER BY f._row LIMIT $limit
  RETURN {face: f {
    .*, identity_id: head([(f)-[:MEMBER_OF]->(home:Identity) | home.id]),
    _added: null, _was: null, _was_since: null, _was_until: null
  }, box: seen.box, time: seen.time}
}

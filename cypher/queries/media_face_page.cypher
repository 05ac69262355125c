MATCH (m:Media {collection: $collection, id: $id})
USING INDEX m:Media(collection, id)
RETURN COLLECT {
  MATCH (m)<-[seen:APPEARS_IN]-(f)
  WHERE f._row > $after AND all(filter IN $filters WHERE f[filter[0]] IN filter[1])
  WITH f, seen ORDER BY f._row LIMIT $limit
  RETURN [f {.*, _added: null, _was: null, _was_since: null, _was_until: null}, properties(seen)]
}

// The faces shown are the best of a sample, so a large identity costs no more than a small one.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN i {.id, .name, .size, .quality, .distinct_size, .status, .version, stale: i:Stale} AS identity, COLLECT {
  MATCH (i)<-[:MEMBER_OF]-(f)
  WITH f LIMIT $sample
  WITH f ORDER BY coalesce(f._weak, false), coalesce(f.confidence, 0) DESC, f.id LIMIT $faces
  RETURN [f.id, f._row]
} AS faces

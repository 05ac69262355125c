// A page of the faces whose identity differs between two seqs.
MATCH (face:Face {collection: $collection})
WHERE face.id > $last
WITH face, CASE WHEN face.identity_id IS NULL THEN face._left ELSE face._since END AS last_move
WHERE last_move > $before OR last_move > $after
WITH face, [
  seq IN [$before, $after] |
  CASE WHEN face._since <= seq AND face.identity_id IS NOT NULL THEN face.identity_id
  ELSE head([i IN range(0, coalesce(size(face._was), 0) - 1) WHERE face._was_since[i] <= seq < face._was_until[i] | face._was[i]])
  END
] AS ids
WHERE coalesce(ids[0], '') <> coalesce(ids[1], '')
WITH face, ids ORDER BY face.collection, face.id LIMIT $limit
RETURN face.id AS id, ids[0] AS before, ids[1] AS after

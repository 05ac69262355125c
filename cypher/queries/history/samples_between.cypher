// For each of these identities, some of the faces that it kept, gained and lost between two seqs.
CALL () {
  UNWIND $identities AS id
  MATCH (face:Face {collection: $collection, identity_id: id})
  WHERE face.id IS NOT NULL
  RETURN face
  UNION
  MATCH (face:Face {collection: $collection})
  USING INDEX SEEK face:Face(collection, _left)
  WHERE face._left > $before AND any(id IN face._was WHERE id IN $identities)
  RETURN face
}
WITH face, [
  seq IN [$before, $after] |
  CASE WHEN face._since <= seq AND face.identity_id IS NOT NULL THEN face.identity_id
  ELSE head([i IN range(0, coalesce(size(face._was), 0) - 1) WHERE face._was_since[i] <= seq < face._was_until[i] | face._was[i]])
  END
] AS ids
UNWIND CASE WHEN ids[0] = ids[1] THEN [[ids[0], 'kept']] ELSE [[ids[0], 'lost'], [ids[1], 'gained']] END AS part
WITH part[0] AS id, part[1] AS kind, face.id AS face
WHERE id IN $identities
RETURN id, kind, collect(face)[..$some] AS faces

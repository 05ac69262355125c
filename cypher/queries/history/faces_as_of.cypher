// A page of the faces that the identity had at $seq.
CALL () {
  MATCH (face:Face {collection: $collection, identity_id: $identity})
  WHERE face.id > $after AND face._since <= $seq
  RETURN face
  UNION
  MATCH (face:Face {collection: $collection})
  USING INDEX SEEK face:Face(collection, _left)
  WHERE face._left > $seq AND face.id > $after AND any(
    i IN range(0, size(face._was) - 1)
    WHERE face._was[i] = $identity AND face._was_since[i] <= $seq < face._was_until[i]
  )
  RETURN face
}
WITH face ORDER BY face.id LIMIT $limit
RETURN face {.*, identity_id: head([(face)-[:MEMBER_OF]->(home:Identity) | home.id])}

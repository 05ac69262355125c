// The past of each face that is or was in the identity. Faces with the same past share a row.
CALL () {
  MATCH (face:Face {collection: $collection, identity_id: $identity})
  WHERE face.id IS NOT NULL
  RETURN face
  UNION
  MATCH (face:Face {collection: $collection})
  WHERE face._left IS NOT NULL AND $identity IN face._was
  RETURN face
}
RETURN face.identity_id AS identity_id, face._since AS _since, face._was AS _was, face._was_since AS _was_since,
  face._was_until AS _was_until, count(*) AS faces, collect(face.id)[..$some] AS some

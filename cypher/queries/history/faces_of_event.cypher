// A page of the faces that joined or left the identity from one seq to another.
CALL () {
  MATCH (face:Face {collection: $collection, identity_id: $identity})
  WHERE face.id > $after AND $first <= face._since <= $last
  RETURN face, true AS joined
  UNION
  MATCH (face:Face {collection: $collection})
  USING INDEX SEEK face:Face(collection, _left)
  WHERE face._left >= $first AND face.id > $after AND $identity IN face._was
  UNWIND range(0, size(face._was) - 1) AS i
  WITH face, i, $first <= face._was_since[i] <= $last AS joined
  WHERE face._was[i] = $identity AND (joined OR $first <= face._was_until[i] <= $last)
  RETURN face, joined
}
RETURN face.id AS id, max(joined) AS joined ORDER BY id LIMIT $limit

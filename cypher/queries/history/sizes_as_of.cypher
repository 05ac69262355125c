// The names of these identities, and their sizes at $seq.
CALL () {
  UNWIND $identities AS id
  RETURN id, COUNT {
    MATCH (face:Face {collection: $collection, identity_id: id}) WHERE face.id IS NOT NULL AND face._since <= $seq
  } AS faces
  UNION ALL
  MATCH (face:Face {collection: $collection})
  WHERE face._left > $seq
  UNWIND [i IN range(0, size(face._was) - 1) WHERE face._was_since[i] <= $seq < face._was_until[i] | face._was[i]] AS id
  WITH id WHERE id IN $identities
  RETURN id, count(*) AS faces
}
WITH id, sum(faces) AS size
OPTIONAL MATCH (identity:Identity {collection: $collection, id: id})
RETURN id, identity.name AS name, size

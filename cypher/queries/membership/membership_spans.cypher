// A row and the seqs between which the face was in the identity, for all who have been there since $seq.
CALL () {
  MATCH (i:Identity {collection: $collection, id: $id})<-[:MEMBER_OF]-(f)
  USING INDEX i:Identity(collection, id)
  RETURN [f._row, coalesce(f._since, 0), 9223372036854775807] AS span
  UNION ALL
  MATCH (f:Face)
  USING INDEX SEEK f:Face(collection, _left)
  WHERE f.collection = $collection AND f._left > $seq
  UNWIND [n IN range(0, size(f._was) - 1) WHERE f._was[n] = $id] AS n
  RETURN [f._row, f._was_since[n], f._was_until[n]] AS span
}
RETURN collect(span)

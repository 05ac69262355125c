// The membership goes into the face's history. Those that ended before the oldest kept run drop out of it, unless a
// rejection rests on them. Without $unlink, the face is still read as a member.
UNWIND $items AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WHERE f.identity_id IS NOT NULL
WITH f, [n IN range(0, coalesce(size(f._was), 0) - 1) WHERE f._was_until[n] > $floor OR EXISTS {
  MATCH (i:Identity {collection: $collection, id: f._was[n]})<-[:APART_FROM]-(d {undone: false})
  USING INDEX i:Identity(collection, id)
  WHERE f._was_since[n] <= d.seq < f._was_until[n]
}] AS kept
SET f._was = [n IN kept | f._was[n]] + f.identity_id,
    f._was_since = [n IN kept | f._was_since[n]] + coalesce(f._since, 0),
    f._was_until = [n IN kept | f._was_until[n]] + $seq,
    f._left = $seq
REMOVE f.identity_id, f.identity_quality, f.confidence, f._since
WITH f WHERE $unlink
MATCH (f)-[member:MEMBER_OF]->()
DELETE member

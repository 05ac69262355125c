// The membership goes into the face's history, from which those that ended before the oldest kept run drop out.
UNWIND $items AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WHERE f.identity_id IS NOT NULL
WITH f, size([until IN coalesce(f._was_until, []) WHERE until <= $floor]) AS old
SET f._was = coalesce(f._was[old..], []) + f.identity_id,
    f._was_since = coalesce(f._was_since[old..], []) + coalesce(f._since, 0),
    f._was_until = coalesce(f._was_until[old..], []) + $seq,
    f._left = $seq
REMOVE f.identity_id, f.identity_quality, f.confidence, f._since
WITH f
MATCH (f)-[member:MEMBER_OF]->()
DELETE member

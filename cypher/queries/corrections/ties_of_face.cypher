// The standing decisions that hold a face together with another in this identity.
MATCH (f:Face {collection: $collection, _row: $row})<-[b:BINDS]-(d)
USING INDEX f:Face(collection, _row)
WHERE f.identity_id = $identity AND d.kind IN $kinds AND NOT d.undone AND b.released_by IS NULL
  AND EXISTS { (d)-[other:BINDS]->() WHERE other <> b AND other.released_by IS NULL }
RETURN d.id ORDER BY d.seq

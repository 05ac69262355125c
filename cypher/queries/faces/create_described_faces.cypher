// Faces that have metadata. create_faces is quicker for those that have none.
WITH datetime() AS now
UNWIND range(0, size($ids) - 1) AS n
CREATE (f:Face {collection: $collection, id: $ids[n], _row: $first_row + n, _added: now})
SET f += $properties[n]

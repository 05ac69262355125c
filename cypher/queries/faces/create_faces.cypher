WITH datetime() AS now
UNWIND range(0, size($ids) - 1) AS n
CREATE (:Face {collection: $collection, id: $ids[n], _row: $first_row + n, _added: now})

// An item is a node that the bulk importer made, and the properties that it could not give it.
UNWIND $items AS item
MATCH (n)
WHERE id(n) = item[0]
SET n += item[1], n:$($labels)

// An item is the two nodes, and the relationship's properties.
UNWIND $items AS item
MATCH (source)
WHERE id(source) = item[0]
MATCH (target)
WHERE id(target) = item[1]
CREATE (source)-[link:$($type)]->(target)
SET link = item[2]

// An item is an identity's id, the rows of the faces that join it, and their confidences.
UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item[0]})
USING INDEX i:Identity(collection, id)
WITH i, item, i.quality AS quality
UNWIND range(0, size(item[1]) - 1) AS n
MATCH (f:Face {collection: $collection, _row: item[1][n]})
USING INDEX f:Face(collection, _row)
SET f.identity_id = item[0], f.confidence = coalesce(item[2][n], 0.0), f.identity_quality = quality, f._since = $seq
REMOVE f:Waiting
CREATE (f)-[:MEMBER_OF]->(i)

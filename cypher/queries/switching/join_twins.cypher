// As membership/join_identities.
UNWIND $items AS item
MATCH (twin:Unseen {collection: $collection, id: item[0]})
USING INDEX twin:Unseen(collection, id)
WITH twin, item, twin.quality AS quality
UNWIND range(0, size(item[1]) - 1) AS n
MATCH (f:Face {collection: $collection, _row: item[1][n]})
USING INDEX f:Face(collection, _row)
SET f.identity_id = item[0], f.confidence = coalesce(item[2][n], 0.0), f.identity_quality = quality, f._since = $seq
REMOVE f:Waiting
CREATE (f)-[:MEMBER_OF]->(twin)

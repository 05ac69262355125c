// Up to $limit of the relationships of which a face can have any number.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})-[link:SIMILAR_TO|BINDS]-()
USING INDEX f:Face(collection, _row)
WITH DISTINCT link LIMIT $limit
WITH link, startNode(link) AS source, link.side AS side
DELETE link
WITH source, side, count(*) AS links
FOREACH (_ IN CASE WHEN source:Face THEN [1] ELSE [] END | SET source._edges = 0)
// A decision's note may speak of the person, so it goes with the last face of either side.
FOREACH (_ IN CASE WHEN source:Decision AND NOT EXISTS { (source)-[:BINDS {side: side}]->() } THEN [1] ELSE [] END |
  REMOVE source.note
)
RETURN sum(links) AS links, sum(CASE WHEN side IS NULL THEN links ELSE 0 END) AS edges

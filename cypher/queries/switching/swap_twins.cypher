// Each twin takes its identity's place, with all its properties and links but the faces. The old node goes unseen.
UNWIND $ids AS id
MATCH (old:Identity {collection: $collection, id: id})
USING INDEX old:Identity(collection, id)
MATCH (twin:Unseen {collection: $collection, id: id})
USING INDEX twin:Unseen(collection, id)
WITH collect([old, twin]) AS pairs
CALL (pairs) {
  UNWIND pairs AS pair
  WITH pair[0] AS old, pair[1] AS twin
  MATCH (old)-[link:MERGED_INTO|SPLIT_FROM|APPEARS_WITH]->(other)
  CREATE (twin)-[copy:$(type(link))]->(other)
  SET copy = properties(link)
  DELETE link
}
CALL (pairs) {
  UNWIND pairs AS pair
  WITH pair[0] AS old, pair[1] AS twin
  MATCH (old)<-[link:MERGED_INTO|SPLIT_FROM|APART_FROM|WAS_IN|APPEARS_WITH]-(other)
  CREATE (twin)<-[copy:$(type(link))]-(other)
  SET copy = properties(link)
  DELETE link
}
UNWIND pairs AS pair
WITH pair[0] AS old, pair[1] AS twin
SET twin = properties(old)
FOREACH (_ IN CASE WHEN old:Stale THEN [1] ELSE [] END | SET twin:Stale)
REMOVE old:Identity:Stale, twin:Unseen
SET old = {collection: $collection, id: twin.id}, old:Unseen, twin:Identity

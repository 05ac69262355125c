// Gives each face's successor what people said of it. One that has just taken its place in an identity gets its history too.
UNWIND $items AS item
MATCH (old:Face {collection: $collection, _row: item.old})
USING INDEX old:Face(collection, _row)
MATCH (new:Face {collection: $collection, _row: item.new})
USING INDEX new:Face(collection, _row)
SET new += item.metadata, new._ignored = coalesce(new._ignored, old._ignored),
    new._anchor = coalesce(new._anchor, old._anchor), new._named = coalesce(new._named, old._named),
    new._replaced = [id IN coalesce(old._replaced, []) + old.id WHERE NOT id IN coalesce(new._replaced, [])] + coalesce(new._replaced, [])
FOREACH (_ IN CASE WHEN item.placed THEN [1] ELSE [] END |
  SET new += old {._cluster, ._since, ._left, ._was, ._was_since, ._was_until}
  REMOVE new:Waiting
)
FOREACH (described IN [(old)-[:WAS_IN]->(i) | i] | MERGE (new)-[:WAS_IN]->(described))
WITH old, new
MATCH (old)<-[bound:BINDS]-(d)
WHERE NOT EXISTS { (d)-[:BINDS]->(new) }
CREATE (d)-[copy:BINDS]->(new)
SET copy = properties(bound)

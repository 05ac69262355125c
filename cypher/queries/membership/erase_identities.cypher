// Only the id is left, of each and of every identity that had merged into it.
UNWIND $ids AS id
MATCH (last:Identity {collection: $collection, id: id})<-[:MERGED_INTO*0..]-(i)
USING INDEX last:Identity(collection, id)
WITH collect(DISTINCT i) AS all
UNWIND all AS i
WITH i
WHERE i.status <> 'erased'
SET i = {collection: i.collection, id: i.id, status: 'erased', version: i.version + 1}
REMOVE i:Stale
FOREACH (link IN [(i)-[link:MERGED_INTO|SPLIT_FROM]->() | link] | DELETE link)
RETURN collect(i.id)

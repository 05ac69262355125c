// Some of the nodes that a switch has left, or some of their links. Gives how many it deleted.
MATCH (old:Unseen)
USING INDEX old:Unseen(collection, id)
WHERE old.collection = $collection AND old.id IS NOT NULL
WITH old LIMIT $limit
WITH collect(old) AS nodes
CALL (nodes) {
  UNWIND nodes AS old
  MATCH (old)<-[link:MEMBER_OF]-()
  WITH link LIMIT $limit
  DELETE link
  RETURN count(*) AS links
}
FOREACH (old IN CASE WHEN links < $limit THEN nodes ELSE [] END | DETACH DELETE old)
RETURN links + size(nodes)

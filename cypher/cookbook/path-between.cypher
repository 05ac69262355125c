// The shortest chain of shared photos and videos from one person to another, of up to six steps.
// $first (identity): One identity's id or name.
// $second (identity): The other's.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
MATCH (:Identity {collection: $collection, id: $first})-[:MERGED_INTO*0..]->(a:Identity {status: 'active'})
MATCH (:Identity {collection: $collection, id: $second})-[:MERGED_INTO*0..]->(b:Identity {status: 'active'})
WITH a, b WHERE a <> b
MATCH path = shortestPath((a)-[:MEMBER_OF|APPEARS_IN*..24]-(b))
WHERE all(node IN nodes(path) WHERE node:Face OR node:Identity OR (node:Media
  AND ($start IS NULL OR node.taken_at >= datetime($start)) AND ($end IS NULL OR node.taken_at < datetime($end))))
WITH [node IN nodes(path) WHERE NOT node:Face] AS chain
UNWIND range(0, size(chain) - 3, 2) AS at
RETURN at / 2 + 1 AS step, chain[at].id AS source, chain[at].name AS source_name, chain[at + 1].id AS media,
  chain[at + 2].id AS target, chain[at + 2].name AS target_name
ORDER BY step

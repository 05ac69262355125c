// Takes out of the network each identity that has held one of these faces since $seq, up to $limit links at a time.
CALL () {
  UNWIND $rows AS row
  MATCH (f:Face {collection: $collection, _row: row})
  USING INDEX f:Face(collection, _row)
  UNWIND [f.identity_id] + [n IN range(0, coalesce(size(f._was), 0) - 1) WHERE f._was_until[n] >= $seq | f._was[n]] AS id
  RETURN id
  UNION
  UNWIND $also AS id
  RETURN id
}
MATCH (last:Identity {collection: $collection, id: id})<-[:MERGED_INTO*0..]-(i)
USING INDEX last:Identity(collection, id)
WITH collect(DISTINCT i) AS people
FOREACH (i IN people | REMOVE i.community, i.bridging, i._network)
WITH people
UNWIND people AS i
MATCH (i)-[link:APPEARS_WITH]-()
WITH DISTINCT link LIMIT $limit
DELETE link
RETURN count(*)

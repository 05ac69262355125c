// What it overruled binds again, unless someone else has said the same.
MATCH (d:Decision {collection: $collection, id: $id})
USING INDEX d:Decision(collection, id)
SET d.undone = true, d.undone_by = $by, d.undone_at = datetime(), d._undone = $seq
WITH d, head(COLLECT {
  MATCH (d)-[:BINDS {side: 0}]->(f) WITH f LIMIT 1
  MATCH (f)<-[:BINDS]-(twin {undone: false})
  WHERE coalesce(twin._repeats, twin.id) = coalesce(d._repeats, d.id)
  RETURN twin.id
}) AS twin
CALL (d, twin) {
  MATCH (d)-[:BINDS]->(f)
  MATCH (f)<-[b:BINDS {released_by: $id}]-(earlier)
  SET b.released_by = twin
  RETURN collect(DISTINCT earlier) AS restored
}
RETURN [(d)-[:BINDS {side: 0}]->(f) | f._row] AS first, [(d)-[:BINDS {side: 1}]->(f) | f._row] AS second,
       [earlier IN restored | earlier.id] AS restored,
       COLLECT { UNWIND restored AS earlier MATCH (earlier)-[:BINDS]->(f) RETURN f._row } AS restored_rows

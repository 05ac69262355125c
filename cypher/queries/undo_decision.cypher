// What it overruled binds again.
MATCH (d:Decision {collection: $collection, id: $id})
USING INDEX d:Decision(collection, id)
SET d.undone = true, d.undone_by = $by, d.undone_at = datetime()
WITH d
CALL (d) {
  MATCH (d)-[:BINDS]->(f)
  MATCH (f)<-[b:BINDS {released_by: $id}]-(earlier)
  REMOVE b.released_by
  RETURN collect(DISTINCT earlier) AS restored
}
RETURN [(d)-[:BINDS {side: 0}]->(f) | f._row] AS first, [(d)-[:BINDS {side: 1}]->(f) | f._row] AS second,
       [earlier IN restored | earlier.id] AS restored,
       COLLECT { UNWIND restored AS earlier MATCH (earlier)-[:BINDS]->(f) RETURN f._row } AS restored_rows

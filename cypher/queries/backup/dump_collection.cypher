// Every node of a collection but its own and its unfinished jobs, each with the relationships that start at it.
CALL () {
  MATCH (n:Face) USING INDEX n:Face(collection, _row) WHERE n.collection = $collection AND n._row >= 0 RETURN n
  UNION ALL
  MATCH (n:Identity) USING INDEX n:Identity(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Unseen) USING INDEX n:Unseen(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:SpotCheck) USING INDEX n:SpotCheck(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Media) USING INDEX n:Media(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Decision) USING INDEX n:Decision(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Change) USING INDEX n:Change(collection, seq) WHERE n.collection = $collection AND n.seq >= 0 RETURN n
  UNION ALL
  MATCH (n:Bulk) USING INDEX n:Bulk(collection, id) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Schedule) WHERE n.collection = $collection AND n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Job) USING INDEX n:Job(collection, number)
  WHERE n.collection = $collection AND n.number >= 0 AND n.status IN ['succeeded', 'failed', 'cancelled']
  RETURN n
}
// SAME_PERSON leads into another collection, and a restore draws it again.
RETURN [
  elementId(n), labels(n), properties(n),
  [(n)-[link:!SAME_PERSON]->(other) | [type(link), elementId(other), properties(link)]]
]

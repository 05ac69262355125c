MATCH (d:Decision)-[:BINDS]->(f)
USING INDEX d:Decision(collection, seq)
WHERE d.collection = $collection AND d.seq >= 0 AND d.kind = $kind AND NOT d.undone
RETURN collect(f._row)

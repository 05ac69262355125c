// The same for decisions that were made or undone later. One that moves no face leaves no change.
MATCH (d:Decision)
USING INDEX d:Decision(collection, seq)
WHERE d.collection = $collection AND d.seq >= 0 AND (d.seq > $seq OR d._undone > $seq)
RETURN [(d)-[:BINDS]->(f) | f._row] AS rows, d.identities AS identities

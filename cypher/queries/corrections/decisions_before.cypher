// A page of ids, the newest first.
MATCH (d:Decision)
USING INDEX d:Decision(collection, seq)
WHERE d.collection = $collection AND d.seq < $before
RETURN d.id ORDER BY d.collection DESC, d.seq DESC LIMIT $limit

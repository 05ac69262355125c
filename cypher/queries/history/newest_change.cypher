MATCH (change:Change)
USING INDEX change:Change(collection, seq)
WHERE change.collection = $collection AND change.seq <= $upto
RETURN change.seq ORDER BY change.collection DESC, change.seq DESC LIMIT 1

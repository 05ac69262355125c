// That of the last change that the feed has from before the time.
MATCH (change:Change)
USING INDEX change:Change(collection, seq)
WHERE change.collection = $collection AND change.seq >= 0 AND change.at < datetime($time)
RETURN change.seq ORDER BY change.collection DESC, change.seq DESC LIMIT 1

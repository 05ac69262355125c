// Gives the highest seq that it removed from the feed.
MATCH (change:Change)
USING INDEX change:Change(collection, seq)
WHERE change.collection = $collection AND change.seq >= 0
WITH change ORDER BY change.collection, change.seq LIMIT 1000
WITH change, change.seq AS seq
WHERE change.at < datetime() - duration({seconds: $seconds})
DELETE change
RETURN max(seq)

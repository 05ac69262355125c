// The seq of a run's first write to the membership, if the feed still has it.
MATCH (change:Change)
USING INDEX change:Change(collection, seq)
WHERE change.collection = $collection AND $asked <= change.seq <= $published AND change.cause = $run
RETURN min(change.seq)

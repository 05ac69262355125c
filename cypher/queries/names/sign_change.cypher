// A change that many decisions made together has no one cause to say who made it.
MATCH (change:Change {collection: $collection, seq: $seq})
USING INDEX change:Change(collection, seq)
SET change.by = $by

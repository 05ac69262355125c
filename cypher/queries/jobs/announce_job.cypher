// It shares the change of its transaction, if that has one.
MATCH (c:Collection {name: $collection})
WHERE NOT coalesce(c.erasing, false)
MERGE (change:Change {collection: $collection, seq: c.seq})
ON CREATE SET change.at = datetime(), change.kind = 'job'
SET change.jobs = coalesce(change.jobs, []) + $id, change.outcomes = coalesce(change.outcomes, []) + $status

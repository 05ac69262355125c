// The rows and the identities of each later change that could alter a plan.
MATCH (change:Change)
USING INDEX change:Change(collection, seq)
WHERE change.collection = $collection AND change.seq > $seq AND NOT change.kind IN ['added', 'metadata', 'job']
RETURN coalesce(change.rows, []) AS rows, coalesce(change.identities, []) AS identities

// Kept apart from the Collection, which the transaction that is about to commit has locked.
MERGE (l:Landing {collection: $collection})
SET l.begun = coalesce(l.begun, 0) + 1
RETURN l.begun

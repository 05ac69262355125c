// An entry of the change feed. $lists has its rows, identities and erased ids.
CREATE (change:Change {collection: $collection, seq: $seq, at: datetime(), kind: $kind, cause: $cause, by: $by})
SET change += $lists

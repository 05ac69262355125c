CREATE (change:Change {collection: $collection, seq: $seq, at: datetime(), kind: $kind, cause: $cause, by: $by})
SET change += $lists

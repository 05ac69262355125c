CREATE (:Change {
  collection: $collection, seq: $seq, at: datetime(), kind: $kind, cause: $cause, by: $by,
  rows: $rows, identities: $identities, erased: $erased
})

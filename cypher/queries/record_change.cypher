CREATE (:Change {
  collection: $collection, seq: $seq, at: datetime(), kind: $kind, cause: $cause,
  rows: $rows, identities: $identities, erased: $erased
})

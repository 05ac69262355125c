// A change lists its identities, then its faces by row, then the ids of the faces that it erased.
MATCH (change:Change {collection: $collection})
WHERE $after < change.seq <= $upto
WITH change ORDER BY change.collection, change.seq
WITH change, coalesce(change.identities, []) AS identities, coalesce(change.rows, []) AS rows,
  coalesce(change.erased, []) AS erased
WITH change, identities, rows, erased, size(identities) AS first_row, size(identities) + size(rows) AS first_erased
UNWIND range(CASE change.seq WHEN $after + 1 THEN $skip ELSE 0 END, first_erased + size(erased) - 1) AS place
RETURN change.seq AS seq, change.at AS at, change.kind AS kind, change.cause AS cause, place,
  identities[place] AS identity,
  CASE WHEN place >= first_row THEN rows[place - first_row] END AS row,
  CASE WHEN place >= first_erased THEN erased[place - first_erased] END AS erased
LIMIT $limit

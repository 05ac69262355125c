// A change lists its identities, its faces by row, the ids of the faces that it erased, and then the jobs that it ended.
MATCH (change:Change {collection: $collection})
WHERE $after < change.seq <= $upto
WITH change ORDER BY change.collection, change.seq
WITH change, coalesce(change.identities, []) AS identities, coalesce(change.rows, []) AS rows,
  coalesce(change.erased, []) AS erased, CASE WHEN $with_jobs THEN coalesce(change.jobs, []) ELSE [] END AS jobs
WITH change, identities, rows, erased, jobs, size(identities) AS first_row, size(identities) + size(rows) AS first_erased,
  size(identities) + size(rows) + size(erased) AS first_job
UNWIND range(CASE change.seq WHEN $after + 1 THEN $skip ELSE 0 END, first_job + size(jobs) - 1) AS place
RETURN change.seq AS seq, change.at AS at, change.kind AS kind, change.cause AS cause, place,
  identities[place] AS identity,
  CASE WHEN place >= first_row THEN rows[place - first_row] END AS row,
  CASE WHEN place >= first_erased THEN erased[place - first_erased] END AS erased,
  CASE WHEN place >= first_job THEN jobs[place - first_job] END AS job,
  CASE WHEN place >= first_job THEN change.outcomes[place - first_job] END AS outcome
LIMIT $limit

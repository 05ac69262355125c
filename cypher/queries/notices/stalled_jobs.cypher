// The runs that wait for approval, and the runs and syncs that failed and that no later one has made good.
MATCH (j:Job)
USING INDEX SEEK j:Job(status)
WHERE j.status IN ['failed', 'awaiting_approval'] AND j.kind IN ['run', 'sync']
  AND NOT j.params CONTAINS '"dry_run": true'
  AND (j.status <> 'failed' OR NOT EXISTS {
    MATCH (later:Job)
    USING INDEX later:Job(collection, number)
    WHERE later.collection = j.collection AND later.number > j.number AND later.kind = j.kind
      AND later.status = 'succeeded' AND NOT later.params CONTAINS '"dry_run": true'
  })
RETURN j.id AS id, j.kind AS kind, j.collection AS collection, j.status AS status, coalesce(j.error, j.reason) AS why
ORDER BY j.number

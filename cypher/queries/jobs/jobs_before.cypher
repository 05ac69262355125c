// A page of the jobs that are no part of another, the newest first. Each comes with its time as exact text.
MATCH (j:Job)
USING INDEX j:Job(created_at, id)
WHERE j.created_at <= datetime($at) AND j.id IS NOT NULL AND [j.created_at, j.id] < [datetime($at), $id] AND j.parent IS NULL
  AND ($collections IS NULL OR j.collection IN $collections)
  AND ($status IS NULL OR j.status = $status) AND ($kind IS NULL OR j.kind = $kind)
WITH j ORDER BY j.created_at DESC, j.id DESC LIMIT $limit
RETURN toString(j.created_at) AS at, j {.*, doomed: null} AS job

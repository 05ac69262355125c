// Raises the attempt, which shuts out whoever had the job before.
MATCH (j:Job {id: $id})
SET j.status = 'running', j.attempt = j.attempt + 1, j.tries = j.tries + 1, j.paused = null,
    j.started_at = coalesce(j.started_at, datetime()), j.lease = datetime.realtime().epochMillis + 1000 * $seconds
RETURN properties(j)

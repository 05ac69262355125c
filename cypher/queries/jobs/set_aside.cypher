// The half-done jobs that keep failing.
MATCH (j:Job {status: 'running'})
USING INDEX j:Job(status)
WHERE j.set_aside
RETURN j {.*, doomed: null} ORDER BY j.created_at

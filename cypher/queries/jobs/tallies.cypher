// The number of unfinished and failed jobs by kind and status, with the oldest one's time.
MATCH (j:Job)
USING INDEX SEEK j:Job(status)
WHERE j.status IN ['queued', 'running', 'awaiting_approval', 'failed']
RETURN j.kind AS kind, j.status AS status, count(*) AS jobs, min(j.created_at).epochSeconds AS oldest

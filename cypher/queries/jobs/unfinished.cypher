MATCH (j:Job)
USING INDEX j:Job(status)
WHERE j.status IN ['queued', 'running', 'awaiting_approval'] AND j.collection = $collection
RETURN j {.*, doomed: null} ORDER BY j.number

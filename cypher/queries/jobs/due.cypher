// Jobs that no worker has in hand, and whose last message may have been lost.
MATCH (j:Job)
USING INDEX j:Job(status)
WHERE j.status IN ['queued', 'running'] AND j.queue IN $queues AND j.sent < timestamp() - 1000 * $seconds
  AND (j.status = 'queued' OR j.lease <= timestamp())
RETURN j.id AS id, j.queue AS queue ORDER BY j.sent LIMIT 50

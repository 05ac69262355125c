// A run that published goes by count instead, since history refers to it.
MATCH (j:Job)
USING INDEX j:Job(status)
WHERE j.status IN ['succeeded', 'failed', 'cancelled'] AND j.seq IS NULL
  AND j.finished_at < datetime() - duration({seconds: $seconds})
WITH j LIMIT 10000
DELETE j

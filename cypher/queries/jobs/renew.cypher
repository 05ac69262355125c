// The first SET takes the lock, so the test after it reads what no one else can change.
MATCH (j:Job {id: $id})
SET j.attempt = j.attempt + 0
WITH j
WHERE j.status = 'running' AND j.attempt = $attempt AND j.lease IS NOT NULL AND j.paused IS NULL
SET j += $changes, j.lease = datetime.realtime().epochMillis + 1000 * $seconds
RETURN j {.*, doomed: null}

// The job is nobody's, and is due again in $seconds.
MATCH (j:Job {id: $id})
SET j += $changes, j.paused = true, j.lease = datetime.realtime().epochMillis + toInteger(1000 * $seconds)

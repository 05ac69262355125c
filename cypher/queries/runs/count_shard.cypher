// Adds a finished shard to its run's progress and time.
MATCH (run:Job {id: $run})
WHERE run.status = 'running'
SET run.done = run.done + 1, run.shard_seconds = coalesce(run.shard_seconds, 0) + $seconds

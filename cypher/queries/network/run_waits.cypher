// Whether this collection has a run under way, or any run could use this worker.
RETURN EXISTS {
  MATCH (j:Job)
  USING INDEX j:Job(status)
  WHERE j.status IN ['queued', 'running'] AND j.kind IN ['run', 'shard'] AND NOT coalesce(j.set_aside, false)
    AND (j.collection = $collection OR j.status = 'queued' OR j.lease <= timestamp())
}

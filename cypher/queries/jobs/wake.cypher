// Makes a job due again once its children have ended.
MATCH (j:Job {id: $id})
WHERE j.status = 'running' AND j.lease IS NULL
SET j.lease = 0, j.sent = timestamp()

MATCH (j:Job {id: $id})
WHERE j.sent IS NOT NULL
SET j.sent = timestamp()

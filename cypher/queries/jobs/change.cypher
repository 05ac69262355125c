MATCH (j:Job {id: $id})
SET j += $changes

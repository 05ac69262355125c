CREATE (j:Job {id: $id, status: 'queued', attempt: 0, tries: 0, step: 0, created_at: datetime(), sent: timestamp()})
SET j += $properties

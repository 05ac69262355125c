MATCH (j:Job {status: 'running'})
USING INDEX j:Job(status)
WHERE j.collection = $collection AND j.doomed IS NOT NULL
RETURN j.id AS id, j.params AS params, j.doomed AS doomed ORDER BY j.number

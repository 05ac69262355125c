MATCH (j:Job)
USING INDEX j:Job(collection, number)
WHERE j.collection = $collection AND j.number >= 0
DELETE j

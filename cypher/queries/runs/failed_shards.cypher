// Why each failed.
MATCH (j:Job)
USING INDEX j:Job(collection, number)
WHERE j.collection = $collection AND j.number > $number AND j.parent = $run AND j.status IN ['failed', 'cancelled']
RETURN coalesce(j.error, 'It was cancelled.')

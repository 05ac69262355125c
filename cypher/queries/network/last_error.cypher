MATCH (j:Job)
USING INDEX j:Job(collection, number)
WHERE j.collection = $collection AND j.number >= 0 AND j.kind = 'network'
WITH j ORDER BY j.collection DESC, j.number DESC LIMIT 1
RETURN CASE j.status WHEN 'failed' THEN j.error END

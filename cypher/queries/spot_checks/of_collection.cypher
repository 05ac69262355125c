// Newest first.
MATCH (check:SpotCheck)
USING INDEX check:SpotCheck(collection, id)
WHERE check.collection = $collection AND check.id IS NOT NULL
RETURN properties(check) ORDER BY check.seq DESC

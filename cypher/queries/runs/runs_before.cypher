// A page of runs, the newest first.
MATCH (run:Run)
USING INDEX run:Run(collection, number)
WHERE run.collection = $collection AND run.number < $before
RETURN properties(run) ORDER BY run.collection DESC, run.number DESC LIMIT $limit

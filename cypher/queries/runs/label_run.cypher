MATCH (run:Job {id: $id})
SET run:Run
RETURN properties(run)

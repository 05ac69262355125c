// Makes a job visible to analysts as a Run.
MATCH (run:Job {id: $id})
SET run:Run
RETURN properties(run)

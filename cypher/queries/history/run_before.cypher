// The last run that published before $seq.
MATCH (run:Run {collection: $collection})
WHERE run.number IS NOT NULL AND run.seq < $seq
RETURN run.id ORDER BY run.seq DESC LIMIT 1

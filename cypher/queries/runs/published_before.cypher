MATCH (run:Run {collection: $collection})
WHERE run.number IS NOT NULL AND run.seq IS NOT NULL AND coalesce(run.published_at, run.finished_at) < datetime($time)
RETURN run.id AS id, run.seq AS seq ORDER BY seq DESC LIMIT 1

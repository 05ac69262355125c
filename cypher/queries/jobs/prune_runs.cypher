// Gives the seq of the oldest run kept, if any was pruned.
MATCH (run:Run)
USING INDEX run:Run(collection, number)
WHERE run.collection = $collection AND run.number >= 0 AND run.seq IS NOT NULL
WITH run ORDER BY run.seq DESC
WITH collect(run) AS runs
WHERE size(runs) > $keep
FOREACH (run IN runs[$keep..] | DELETE run)
RETURN runs[$keep - 1].seq

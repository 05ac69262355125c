// What each of these changes was, and who made it.
UNWIND $seqs AS seq
MATCH (change:Change {collection: $collection, seq: seq})
OPTIONAL MATCH (decision:Decision {collection: $collection, id: change.cause})
OPTIONAL MATCH (job:Job {id: change.cause})
RETURN seq, change.at AS at, change.kind AS kind, change.cause AS cause, decision.kind AS decision,
  CASE change.kind WHEN 'undo' THEN decision.undone_by ELSE coalesce(decision.by, job.by, change.by) END AS by

// For each standing decision of these kinds, the identities that its two sides are in now.
MATCH (decision:Decision)
USING INDEX decision:Decision(collection, seq)
WHERE decision.collection = $collection AND decision.seq >= 0 AND NOT decision.undone AND decision.kind IN $kinds
MATCH (decision)-[binds:BINDS]->(face)
WHERE binds.released_by IS NULL
WITH decision, collect(DISTINCT CASE binds.side WHEN 0 THEN face.identity_id END) AS first,
  collect(DISTINCT CASE binds.side WHEN 1 THEN face.identity_id END) AS second
RETURN DISTINCT first, second + [(decision)-[:APART_FROM]->(i) | i.id] AS second

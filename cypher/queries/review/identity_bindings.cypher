// The standing decisions of these kinds within an identity, with its rows on each side.
MATCH (i:Identity {collection: $collection, id: $identity})<-[:MEMBER_OF]-(face)<-[binds:BINDS]-(decision:Decision)
USING INDEX i:Identity(collection, id)
WHERE binds.released_by IS NULL AND NOT decision.undone AND decision.kind IN $kinds
WITH decision, collect(CASE binds.side WHEN 0 THEN face._row END) AS first,
  collect(CASE binds.side WHEN 1 THEN face._row END) AS second
ORDER BY decision.seq
RETURN properties(decision) AS decision, first, second

// The standing decisions of these kinds within an identity, with its rows on each side.
MATCH (face:Face {collection: $collection, identity_id: $identity})<-[binds:BINDS]-(decision:Decision)
USING INDEX face:Face(collection, identity_id, id)
WHERE face.id IS NOT NULL AND binds.released_by IS NULL AND NOT decision.undone AND decision.kind IN $kinds
WITH decision, collect(CASE binds.side WHEN 0 THEN face._row END) AS first,
  collect(CASE binds.side WHEN 1 THEN face._row END) AS second
ORDER BY decision.seq
RETURN properties(decision) AS decision, first, second

// The standing decisions that keep two identities apart, or set one of two faces aside.
CALL () {
  MATCH (face:Face {collection: $collection, identity_id: $identities[0]})<-[binds:BINDS]-(decision:Decision)
  USING INDEX face:Face(collection, identity_id, id)
  WHERE face.id IS NOT NULL AND binds.released_by IS NULL AND decision.kind IN $kinds
  WITH DISTINCT decision, binds.side AS side
  WHERE EXISTS {
    (decision)-[other:BINDS]->(:Face {identity_id: $identities[1]}) WHERE other.side <> side AND other.released_by IS NULL
  }
  RETURN decision
  UNION
  MATCH (face:Face {collection: $collection})<-[binds:BINDS]-(decision:Decision {kind: $ignoring})
  USING INDEX face:Face(collection, id)
  WHERE face.id IN $faces AND binds.released_by IS NULL
  RETURN decision
}
WITH decision WHERE NOT decision.undone
RETURN properties(decision) ORDER BY decision.seq

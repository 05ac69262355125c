// The standing decisions that keep two identities apart, or set one of two faces aside.
CALL () {
  MATCH (i:Identity {collection: $collection, id: $identities[0]})<-[:MEMBER_OF]-(face)<-[binds:BINDS]-(decision:Decision)
  USING INDEX i:Identity(collection, id)
  WHERE binds.released_by IS NULL AND decision.kind IN $kinds
  WITH DISTINCT decision, binds.side AS side
  WHERE EXISTS {
    (decision)-[other:BINDS]->()-[:MEMBER_OF]->(:Identity {id: $identities[1]})
    WHERE other.side <> side AND other.released_by IS NULL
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

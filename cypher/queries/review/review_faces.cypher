// The faces that have an identity. `bound` says that a decision of these kinds holds the face.
UNWIND $rows AS row
MATCH (face:Face {collection: $collection, _row: row})-[:MEMBER_OF]->(identity:Identity)
USING INDEX face:Face(collection, _row)
RETURN face {.*, identity_id: identity.id, _added: null} AS face, identity {.*, created_at: null} AS identity, EXISTS {
  MATCH (face)<-[binds:BINDS]-(decision)
  WHERE binds.released_by IS NULL AND NOT decision.undone AND decision.kind IN $kinds
} AS bound

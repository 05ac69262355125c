// Reads go by MEMBER_OF, which a run that is switching changes in one commit. identity_id is then ahead of it.
MATCH (f:Face {collection: $collection, id: $id})
USING INDEX f:Face(collection, id)
RETURN f {.*, identity_id: head([(f)-[:MEMBER_OF]->(home:Identity) | home.id])}

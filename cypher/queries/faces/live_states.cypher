// Each face's identity and confidence, and whether it still waits for them.
UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
WITH id, f, head([(f)-[:MEMBER_OF]->(home:Identity) | home.id]) AS identity
RETURN collect([id, identity, f.confidence, f:Waiting OR (identity IS NULL AND f.identity_id IS NOT NULL)])

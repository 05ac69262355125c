// Each face's identity and confidence, and whether it still waits for them.
UNWIND $ids AS id
MATCH (f:Face {collection: $collection, id: id})
USING INDEX f:Face(collection, id)
RETURN collect([id, f.identity_id, f.confidence, f:Waiting])

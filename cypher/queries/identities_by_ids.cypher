UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN collect(i {.*, collection: null, created_at: null, notes: null, has_notes: i.notes IS NOT NULL})

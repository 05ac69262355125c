// Those with a name or notes.
MATCH (i:Identity)
USING INDEX i:Identity(collection, id)
WHERE i.collection = $collection AND i.id IS NOT NULL AND (i.name IS NOT NULL OR i.notes IS NOT NULL)
  AND i.status IN $statuses
RETURN i.id

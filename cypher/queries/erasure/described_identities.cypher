// Those of which people have said anything.
MATCH (i:Identity)
USING INDEX i:Identity(collection, id)
WHERE i.collection = $collection AND i.id IS NOT NULL
  AND coalesce(i.name, i.notes, i.metadata, i._edits) IS NOT NULL AND i.status IN $statuses
RETURN i.id

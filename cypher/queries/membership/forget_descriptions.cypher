// Takes what people have said from those of these retired identities that have none of their last faces left.
UNWIND $items AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
WHERE coalesce(i.name, i.notes, i.metadata, i._edits) IS NOT NULL AND NOT EXISTS { (i)<-[:WAS_IN]-() }
SET i.version = i.version + 1
REMOVE i.name, i.notes, i.metadata, i._has_metadata, i._edits
RETURN i.id

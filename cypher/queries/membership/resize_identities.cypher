// Counts their faces again. One that has none is left for erase_identities.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
WITH i, COUNT { (i)<-[:MEMBER_OF]-() } AS size, i.status = 'active' AS active
FOREACH (_ IN CASE WHEN size > 0 THEN [1] ELSE [] END |
  SET i.size = size, i.version = i.version + 1,
      i.distinct_size = CASE WHEN i.distinct_size < size THEN i.distinct_size ELSE size END
)
RETURN i.id AS id, size, active

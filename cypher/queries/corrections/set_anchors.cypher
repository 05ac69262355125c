// A face that stands for a named identity merged into this one keeps doing so, or an undo could not bring that back.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
WITH i, [(i)<-[:MERGED_INTO*]-(earlier) | earlier.id] AS absorbed
MATCH (i)<-[:MEMBER_OF]-(f)
WHERE f._anchor IS NULL OR NOT f._anchor IN absorbed
SET f._anchor = $id

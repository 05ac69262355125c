// Drops the members that are no faces of the collection, and the scores that rescoring could not compare.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
SET i.version = coalesce(toIntegerOrNull(i.version), 0),
    i.quality = CASE WHEN 0 <= i.quality <= 1 THEN toFloat(i.quality) END
FOREACH (link IN [(i)-[link:MERGED_INTO]->() | link] | DELETE link)
WITH i
MATCH (i)<-[member:MEMBER_OF]-(n)
WHERE NOT coalesce(n:Face AND n.collection = $collection AND n.identity_id = i.id AND n._row >= 0, false)
DELETE member

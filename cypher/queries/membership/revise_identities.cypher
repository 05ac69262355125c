// Its members changed. This also brings back an id that was retired.
UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item.id})
USING INDEX i:Identity(collection, id)
SET i.status = 'active', i.version = i.version + 1, i.quality = coalesce(i.quality, 0.0),
    i.distinct_size = CASE WHEN i.distinct_size < item.size THEN i.distinct_size ELSE item.size END, i += item
REMOVE i.merged_into, i.successors
FOREACH (link IN [(i)-[link:MERGED_INTO]->() | link] + [(i)<-[link:WAS_IN]-() | link] | DELETE link)

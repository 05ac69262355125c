// A page of the ids of those that show each of these identities, the newest first.
MATCH (i:Identity {collection: $collection, id: $identities[0]})<-[:MEMBER_OF]-()-[:APPEARS_IN]->(m)
USING INDEX i:Identity(collection, id)
WITH DISTINCT m
WHERE coalesce(m.kind, '') <> 'sighting'
  AND all(id IN $identities[1..] WHERE id IN [(m)<-[:APPEARS_IN]-()-[:MEMBER_OF]->(other:Identity) | other.id])
RETURN m.id ORDER BY m.taken_at IS NULL, m.taken_at DESC, m.id SKIP $skip LIMIT $limit

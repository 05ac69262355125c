// The number of its faces on each day, by the clock where they were taken.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
MATCH (i)<-[:MEMBER_OF]-()-[:APPEARS_IN]->(m)
WHERE m.taken_at IS NOT NULL
RETURN datetime.truncate('day', m.taken_at + duration({minutes: coalesce(m.utc_offset, 0)})) AS day, count(*) AS faces
ORDER BY day

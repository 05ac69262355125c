// The largest identities that nobody has named yet.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (identity:Identity {collection: $collection})
WHERE identity.size IS NOT NULL AND identity.name IS NULL AND (coalesce($start, $end) IS NULL OR EXISTS {
  MATCH (identity)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)
  WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
})
RETURN identity.id AS identity, identity.size AS size, identity.quality AS quality
ORDER BY size DESC, identity
LIMIT $limit

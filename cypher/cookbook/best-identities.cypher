// The identities most likely to be one person each.
// $min_size (count = 3): The fewest faces that an identity must have.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (identity:Identity {collection: $collection})
WHERE identity.quality IS NOT NULL AND identity.size >= $min_size AND (coalesce($start, $end) IS NULL OR EXISTS {
  MATCH (identity)<-[:MEMBER_OF]-(:Face)-[:APPEARS_IN]->(media:Media)
  WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
})
RETURN identity.id AS identity, identity.name AS name, identity.size AS size, identity.quality AS quality
ORDER BY quality DESC, size DESC, identity
LIMIT $limit

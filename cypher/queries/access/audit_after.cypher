// The events between two ids, the oldest first.
MATCH (a:Audit)
USING INDEX SEEK a:Audit(id)
WHERE a.id > $after AND a.id < $before
RETURN a.id AS id, a.body AS body ORDER BY a.id LIMIT $limit

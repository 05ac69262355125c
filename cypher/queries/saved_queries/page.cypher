MATCH (q:SavedQuery)
USING INDEX SEEK q:SavedQuery(name)
WHERE q.name > $after
WITH q ORDER BY q.name LIMIT $limit
RETURN properties(q)

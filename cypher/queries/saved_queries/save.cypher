MATCH (q:SavedQuery {name: $name})
SET q += $properties, q.saved_at = datetime()
RETURN properties(q)

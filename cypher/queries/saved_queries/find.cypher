MATCH (q:SavedQuery {name: $name})
RETURN properties(q)

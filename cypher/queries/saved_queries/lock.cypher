// Gives the version that it had, which is 0 for a new one, and how many there now are.
MERGE (q:SavedQuery {name: $name})
SET q.version = coalesce(q.version, 0) + 1
WITH q
RETURN q.version - 1 AS version, COUNT { MATCH (n:SavedQuery) USING INDEX SEEK n:SavedQuery(name) WHERE n.name > '' } AS saved

UNWIND $links AS changes
MATCH (l:Link {id: changes.id})
SET l += changes

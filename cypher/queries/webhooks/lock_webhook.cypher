MATCH (w:Webhook {id: $id})
SET w._writes = coalesce(w._writes, 0) + 1
RETURN properties(w)

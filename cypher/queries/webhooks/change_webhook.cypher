MATCH (w:Webhook {id: $id})
SET w += $changes
RETURN properties(w)

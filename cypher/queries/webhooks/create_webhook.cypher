CREATE (w:Webhook {id: $id, enabled: true, created_at: datetime()})
SET w += $properties
RETURN properties(w)

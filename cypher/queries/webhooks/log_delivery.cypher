MATCH (w:Webhook {id: $id})
SET w._sent = coalesce(w._sent, 0) + 1
CREATE (d:Delivery {webhook: $id, number: w._sent, at: datetime()})
SET d += $properties
WITH w
MATCH (old:Delivery {webhook: $id, number: w._sent - $keep})
DELETE old

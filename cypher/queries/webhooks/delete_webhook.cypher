MATCH (w:Webhook {id: $id})
OPTIONAL MATCH (d:Delivery)
USING INDEX d:Delivery(webhook, number)
WHERE d.webhook = $id AND d.number >= 0
DELETE w, d

// A page of the log, the newest first.
MATCH (d:Delivery)
USING INDEX d:Delivery(webhook, number)
WHERE d.webhook = $id AND d.number < $before
RETURN d {.number, .at, .message, .type, .collection, .delivered, .status, .error, .seconds, .cursor}
ORDER BY d.webhook DESC, d.number DESC LIMIT $limit

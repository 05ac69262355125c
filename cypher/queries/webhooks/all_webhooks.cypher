MATCH (w:Webhook)
WHERE w.id IS NOT NULL
RETURN w {.*, free: coalesce(w._until <= timestamp(), true) AND coalesce(w.retry_at <= datetime(), true)} ORDER BY w.id

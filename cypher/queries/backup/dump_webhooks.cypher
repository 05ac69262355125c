MATCH (w:Webhook)
WHERE w.id IS NOT NULL
RETURN w {.*, _courier: null, _until: null} ORDER BY w.id

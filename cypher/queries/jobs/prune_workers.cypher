MATCH (w:Worker)
WHERE w.id IS NOT NULL AND w.until < timestamp() - 60000
DELETE w

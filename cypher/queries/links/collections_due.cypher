// Those that have had a run since links were last suggested for them, or no longer take part.
MATCH (c:Collection)
WHERE c.name IS NOT NULL AND coalesce(c.linked_epoch, 0) <> CASE WHEN c.suggest_links THEN c.epoch ELSE 0 END
RETURN c.name

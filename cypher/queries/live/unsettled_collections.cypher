// Those with work for the quick worker that no run holds up.
MATCH (c:Collection)
WHERE c.name IS NOT NULL AND coalesce(c.switching, c.publishing) IS NULL AND NOT coalesce(c.erasing, false) AND (
  EXISTS { MATCH (f:Waiting) WHERE f.collection = c.name AND f._row >= 0 }
  OR (coalesce(c.holding, c.finishing) IS NULL
      AND EXISTS { MATCH (i:Stale) WHERE i.collection = c.name AND i.id IS NOT NULL })
)
RETURN c.name

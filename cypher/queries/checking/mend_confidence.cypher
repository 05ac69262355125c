// Clearing the identity's quality has rescoring write both scores again.
UNWIND $nodes AS node
MATCH (f)
WHERE elementId(f) = node
SET f.confidence = CASE WHEN 0 <= f.confidence <= 1 THEN f.confidence ELSE 0.0 END, f.identity_quality = null

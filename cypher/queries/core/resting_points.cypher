// For each of these collections in which no large commit is landing, what rises with the next one or with a decision.
UNWIND $collections AS name
OPTIONAL MATCH (l:Landing {collection: name})
WITH name, coalesce(l.ended, 0) AS ended, coalesce(l.begun, 0) AS begun
MATCH (c:Collection {name: name})
WHERE begun = ended AND c.publishing IS NULL AND NOT coalesce(c.erasing, false)
RETURN collect([name, [c.uid, begun, c.edits]])

UNWIND $ends AS changes
MATCH (end:LinkEnd {link: changes.link})
USING INDEX end:LinkEnd(link)
WHERE end.collection = $collection
SET end += changes

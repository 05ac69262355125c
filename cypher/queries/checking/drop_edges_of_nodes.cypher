UNWIND $nodes AS node
MATCH (f)-[edge:SIMILAR_TO]->()
WHERE elementId(f) = node
DELETE edge

UNWIND $nodes AS node
MATCH (f)-[edge:SIMILAR_TO]->()
WHERE id(f) = node
DELETE edge

UNWIND $edges AS id
MATCH ()-[edge:SIMILAR_TO]->()
WHERE id(edge) = id
DELETE edge

UNWIND $edges AS item
MATCH ()-[edge:SIMILAR_TO]->()
WHERE id(edge) = item[0]
SET edge.rank = item[1], edge.used = item[2]

UNWIND $edges AS item
MATCH ()-[edge:SIMILAR_TO]->()
WHERE id(edge) = item[0]
SET edge.similarity = item[1], edge.rank = item[2], edge.used = item[3]

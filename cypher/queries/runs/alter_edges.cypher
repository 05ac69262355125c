UNWIND $edges AS item
MATCH ()-[edge:SIMILAR_TO]->()
WHERE id(edge) = item[0]
SET edge.similarity = item[1][0], edge.rank = item[1][1], edge.used = item[1][2]

UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item[0]})
USING INDEX i:Identity(collection, id)
MATCH (origin:Identity {collection: $collection, id: item[1]})
USING INDEX origin:Identity(collection, id)
CREATE (i)-[:SPLIT_FROM {run: $cause}]->(origin)

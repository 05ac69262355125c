// Neo4j takes the write lock before it reads a property that the same SET writes.
MATCH (c:Collection {name: $collection})
SET c.seq = c.seq + 1
RETURN properties(c)

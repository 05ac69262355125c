MATCH (c:Collection {name: $collection})
RETURN properties(c)

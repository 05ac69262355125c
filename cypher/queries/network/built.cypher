MATCH (c:Collection {name: $collection})
RETURN c.network

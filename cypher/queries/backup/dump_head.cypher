// The Collection node, which a backup keeps in its manifest.
MATCH (c:Collection {name: $collection})
RETURN properties(c)

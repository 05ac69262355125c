// Gives the one that has the name already, if there is one.
MERGE (c:Collection {name: $collection})
ON CREATE SET c += $properties, c.created_at = datetime()
RETURN properties(c)

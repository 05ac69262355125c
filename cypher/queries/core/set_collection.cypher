MATCH (c:Collection {name: $collection})
SET c += $changes

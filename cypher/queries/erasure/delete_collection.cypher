MATCH (c:Collection {name: $collection})
WHERE c.erasing
DELETE c

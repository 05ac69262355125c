MATCH (c:Collection {name: $collection})
WHERE c.erasing
OPTIONAL MATCH (l:Landing {collection: $collection})
DELETE c, l

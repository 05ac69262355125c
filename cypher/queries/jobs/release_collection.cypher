MATCH (c:Collection {name: $collection})
WHERE $run IN [c.holding, c.finishing]
REMOVE c.holding, c.finishing

// Ends a run's phase, unless it is publishing.
MATCH (c:Collection {name: $collection})
WHERE $run IN [c.holding, c.finishing]
REMOVE c.holding, c.finishing

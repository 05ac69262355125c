// Ends the phase of a run that has not begun to publish, or has published.
MATCH (c:Collection {name: $collection})
WHERE $run IN [c.holding, c.finishing]
REMOVE c.holding, c.finishing

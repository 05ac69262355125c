// Gives the new nodes' internal ids, by which load_relationships finds them.
UNWIND $nodes AS properties
CREATE (n:$($labels))
SET n = properties
RETURN collect(id(n))

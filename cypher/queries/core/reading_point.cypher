// How many large commits have begun and ended, and then the collection.
OPTIONAL MATCH (l:Landing {collection: $collection})
WITH coalesce(l.ended, 0) AS ended, coalesce(l.begun, 0) AS begun
OPTIONAL MATCH (c:Collection {name: $collection})
RETURN begun, ended, properties(c) AS collection

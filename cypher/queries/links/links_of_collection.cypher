MATCH (end:LinkEnd)
USING INDEX SEEK end:LinkEnd(collection, identity)
WHERE end.collection = $collection AND end.identity > ''
RETURN end.link LIMIT $limit

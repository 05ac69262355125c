MATCH (end:LinkEnd {collection: $collection, identity: $id})
RETURN end.link

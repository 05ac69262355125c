// SAME_PERSON for those of these links that are confirmed, join two active identities, and lack it.
UNWIND $ids AS id
MATCH (l:Link {id: id})
WHERE l.status = 'confirmed'
MATCH (first:LinkEnd {link: id}), (second:LinkEnd {link: id})
WHERE first.collection = l.collections[0] AND second.collection = l.collections[1]
MATCH (a:Identity {collection: first.collection, id: first.identity})
USING INDEX a:Identity(collection, id)
MATCH (b:Identity {collection: second.collection, id: second.identity})
USING INDEX b:Identity(collection, id)
WHERE a.status = 'active' AND b.status = 'active' AND NOT EXISTS { (a)-[:SAME_PERSON {link: id}]->(b) }
CREATE (a)-[:SAME_PERSON {link: id, by: l.by, at: l.at}]->(b)

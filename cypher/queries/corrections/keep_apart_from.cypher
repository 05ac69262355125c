// The rejection holds against every face that the identity has now, which their histories will tell.
MATCH (d:Decision {collection: $collection, id: $id})
USING INDEX d:Decision(collection, id)
MATCH (i:Identity {collection: $collection, id: d.identities[0]})
USING INDEX i:Identity(collection, id)
CREATE (d)-[:APART_FROM {faces: i.size}]->(i)

// How many faces and identities name each collection that does not exist.
CALL () {
  MATCH (n:Face) USING INDEX n:Face(collection, id) WHERE n.collection >= '' AND n.id IS NOT NULL
  RETURN n.collection AS name
  UNION ALL
  MATCH (n:Identity) USING INDEX n:Identity(collection, id) WHERE n.collection >= '' AND n.id IS NOT NULL
  RETURN n.collection AS name
}
WITH name, count(*) AS nodes
WHERE NOT EXISTS { MATCH (:Collection {name: name}) }
RETURN name, nodes ORDER BY name

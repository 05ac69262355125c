// Each name, with the rows of the faces that stand for it.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, name, id)
WHERE i.collection = $collection AND i.name >= '' AND i.id IS NOT NULL AND i.status = 'active'
RETURN [i.name, [(i)<-[:MEMBER_OF]-(f) WHERE f._anchor = i.id | f._row]]

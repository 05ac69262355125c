// Each name, also of an identity that has merged into another, with the row of one face that has it.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, name, id)
WHERE i.collection = $collection AND i.name >= '' AND i.id IS NOT NULL
CALL (i) {
  MATCH (i)<-[:MEMBER_OF|WAS_IN]-(f)
  RETURN f._row AS row LIMIT 1
}
RETURN [i.name, row]

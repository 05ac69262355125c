// The identities of the faces whose metadata has a given value.
// $key (key): The metadata key.
// $value (text): Its value. A number is compared as text.
// $limit (count = 100): The most rows to give.
MATCH (face:Face {collection: $collection})
WHERE face.id IS NOT NULL AND toStringOrNull(face[$key]) = $value
MATCH (face)-[:MEMBER_OF]->(identity:Identity)
RETURN identity.id AS identity, identity.name AS name, count(face) AS faces
ORDER BY faces DESC, identity
LIMIT $limit

// An erased face's id is looked up too, since an admin may have let the face back in.
UNWIND range(0, size($keys) - 1) AS place
WITH place, $keys[place] AS key
OPTIONAL MATCH (identity:Identity {collection: $collection, id: key[0]})
OPTIONAL MATCH (face:Face {collection: $collection, _row: key[1]})
OPTIONAL MATCH (returned:Face {collection: $collection, id: key[2]})
WITH place, identity, coalesce(face, returned) AS face
RETURN place, properties(identity) AS identity,
  face {.*, identity_id: head([(face)-[:MEMBER_OF]->(home:Identity) | home.id])} AS face

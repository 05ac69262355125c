// Each with up to $shown faces of each side, and the identities that each side is in now.
UNWIND $ids AS id
MATCH (d:Decision {collection: $collection, id: id})
USING INDEX d:Decision(collection, id)
WITH d, [side IN [0, 1] | COLLECT { MATCH (d)-[b:BINDS]->(f) WHERE b.side = side RETURN f.id ORDER BY f._row }] AS sides
WITH d, sides, [side IN [0, 1] | COLLECT {
  MATCH (d)-[b:BINDS]->()-[:MEMBER_OF]->(i:Identity) WHERE b.side = side
  RETURN DISTINCT i.id AS home ORDER BY home LIMIT $shown
}] AS homes
RETURN properties(d) AS decision, homes,
       [side IN sides | side[..$shown]] AS sides,
       [size(sides[0]), coalesce(head([(d)-[apart:APART_FROM]->() | apart.faces]), size(sides[1]))] AS sizes,
       [(d)-[b:BINDS]->() WHERE b.released_by IS NOT NULL | b.released_by] AS overruled_by
ORDER BY d.seq DESC

// Each identity's faces. The columns are those of Member.
UNWIND $ids AS id
MATCH (i:Identity {collection: $collection, id: id})
USING INDEX i:Identity(collection, id)
RETURN collect([id, [(i)<-[:MEMBER_OF]-(f) | [
  f._row, coalesce(f.confidence, -1), f.identity_quality,
  EXISTS {
    MATCH (f)<-[b:BINDS {side: 0}]-(d) WHERE d.kind IN $vouching AND NOT d.undone AND b.released_by IS NULL
  },
  [(f)-[:SIMILAR_TO {used: true}]->(other) | other._row]
]]])

// With those that merged into it or that its faces were in, and its ties to others, who are not named.
MATCH (i:Identity {collection: $collection, id: $id})
RETURN {
  identity: properties(i),
  earlier: COLLECT {
    MATCH (old:Identity)-[:MERGED_INTO*]->(i) RETURN properties(old) AS old
    UNION
    MATCH (i)<-[:MEMBER_OF]-()-[:WAS_IN]-(old) RETURN properties(old) AS old
  },
  ties: [(i)-[tie]-(:Identity) | tie {.*, kind: type(tie)}]
}

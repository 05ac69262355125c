// The identity with the face most like one of this one's, judged by a sample. Those that a split parted from it are
// asked too, since a sample of a large identity would miss the few faces that are near theirs.
MATCH (i:Identity {collection: $collection, id: $id})
USING INDEX i:Identity(collection, id)
CALL (i) {
  MATCH (i)<-[:MEMBER_OF]-(f)
  WITH i, f LIMIT $sample
  MATCH (f)-[edge:SIMILAR_TO]->()-[:MEMBER_OF]->(rival:Identity)
  WHERE rival <> i
  RETURN rival, edge.similarity AS similarity
  UNION ALL
  MATCH (i)-[:SPLIT_FROM]-(rival)<-[:MEMBER_OF]-(f)
  WITH i, rival, f LIMIT $sample
  MATCH (f)-[edge:SIMILAR_TO]->(own)
  WHERE own.identity_id = i.id
  RETURN rival, edge.similarity AS similarity
}
WITH i, rival, similarity ORDER BY similarity DESC, rival.id LIMIT 1
RETURN rival {.id, .name, similarity: similarity, split: EXISTS { (i)-[:SPLIT_FROM]-(rival) }}

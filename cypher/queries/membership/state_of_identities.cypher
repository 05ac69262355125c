// The faces of these identities and clusters. The columns are those of FaceState.
CALL () {
  UNWIND $ids AS id
  MATCH (i:Identity {collection: $collection, id: id})<-[:MEMBER_OF]-(f)
  USING INDEX i:Identity(collection, id)
  RETURN f
  UNION
  UNWIND $clusters AS key
  MATCH (f:Face {collection: $collection, _cluster: key})
  USING INDEX f:Face(collection, _cluster)
  RETURN f
}
RETURN collect([f._row, f.identity_id, f._cluster, f._anchor, f._was, f.confidence])

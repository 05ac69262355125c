// The filters are those of store/metadata_filter.py.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, _row)
WHERE f.collection = $collection AND f._row > $after
AND all(filter IN $filters WHERE any(name IN filter.names WHERE f[name] IN filter.values OR CASE
  WHEN f[name] IS :: STRING NOT NULL THEN normalize(f[name]) IN filter.values
    OR (name IN f._json AND any(part IN filter.parts WHERE normalize(f[name]) CONTAINS part))
END))
WITH f ORDER BY f.collection, f._row LIMIT $limit
RETURN f {
  .*, identity_id: head([(f)-[:MEMBER_OF]->(home:Identity) | home.id]),
  _added: null, _was: null, _was_since: null, _was_until: null
}

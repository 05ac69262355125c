// The faces that survey_faces leaves out.
CALL () {
  MATCH (f:Face)
  USING INDEX f:Face(collection, id)
  WHERE f.collection = $collection AND f.id IS NOT NULL
  RETURN f
  UNION ALL
  MATCH (f:Face)
  USING INDEX f:Face(collection, _row)
  WHERE f.collection = $collection AND f._row IS NOT NULL AND f.id IS NULL
  RETURN f
}
WITH f
WHERE NOT (f.id IS :: STRING NOT NULL AND f._row IS :: INTEGER NOT NULL AND 0 <= f._row < $rows)
RETURN collect([elementId(f), coalesce(toStringOrNull(f.id), '')])

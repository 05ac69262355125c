// Anyone with the password may have written anything, so no value is trusted to have its type.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end
  AND f._row IS :: INTEGER NOT NULL AND f.id IS :: STRING NOT NULL
RETURN collect([[
  elementId(f), f._row, f.id, CASE WHEN f.identity_id IS :: STRING THEN f.identity_id ELSE '' END,
  [(f)-[:MEMBER_OF]->(i) | elementId(i)], f._since IS NOT NULL,
  CASE WHEN 0 <= f.confidence <= 1 THEN toFloatOrNull(f.identity_quality) END, toIntegerOrNull(f._edges)
], [(f)-[e:SIMILAR_TO]->(other) | [
  CASE WHEN other:Face AND other.collection = $collection AND other._row IS :: INTEGER NOT NULL THEN other._row ELSE -1 END,
  coalesce(toFloatOrNull(e.similarity), 9.0),
  CASE WHEN 0 < e.rank < 256 THEN toInteger(e.rank) ELSE 0 END, CASE WHEN e.used = true THEN 1 ELSE 0 END
]]])

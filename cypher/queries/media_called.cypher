MATCH (m:Media)
USING INDEX m:Media(collection, id)
WHERE m.collection = $collection AND m.id IS NOT NULL
  AND any(uri IN m.uris WHERE normalize(uri) IN [$text, 'upload:' + $text] OR normalize(uri) ENDS WITH '/' + $text)
RETURN m.id LIMIT $limit

// Each with the path that fits.
MATCH (m:Media)
USING INDEX m:Media(collection, id)
WHERE m.collection = $collection AND m.id IS NOT NULL
WITH m, [uri IN m.uris WHERE normalize(uri) IN $whole OR normalize(uri) ENDS WITH $ending] AS uris
WHERE size(uris) > 0
RETURN m.id AS id, uris[0] AS uri LIMIT $limit

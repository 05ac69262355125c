// The identities of the faces whose metadata has a given value, alone or in a list.
// $key (key): The metadata key.
// $value (text): Its value. A number is compared as text.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
WITH [$key, normalize($key), normalize($key, NFD)] AS keys, normalize($value) AS value
// A list is stored as JSON text, so this is how the value looks among its items.
WITH keys, value, ['"' + replace(replace(value, '\\', '\\\\'), '"', '\\"') + '"']
  + [number IN [value] WHERE toFloatOrNull(number) IS NOT NULL] AS items
MATCH (face:Face {collection: $collection})
WHERE face.id IS NOT NULL AND any(key IN keys WHERE any(text IN [normalize(toStringOrNull(face[key]))] WHERE
  text = value OR (key IN face._json AND text STARTS WITH '['
    AND any(item IN items WHERE ', ' + btrim(text, '[]') + ', ' CONTAINS ', ' + item + ', '))))
MATCH (face)-[:MEMBER_OF]->(identity:Identity)
WHERE (coalesce($start, $end) IS NULL OR EXISTS {
  MATCH (face)-[:APPEARS_IN]->(media:Media)
  WHERE ($start IS NULL OR media.taken_at >= datetime($start)) AND ($end IS NULL OR media.taken_at < datetime($end))
})
RETURN identity.id AS identity, identity.name AS name, count(face) AS faces
ORDER BY faces DESC, identity
LIMIT $limit

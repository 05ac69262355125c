// The largest identities, each with the rows of up to $faces of its faces, evenly spread.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, size, id)
WHERE i.collection = $collection AND i.size >= 1 AND i.id IS NOT NULL
WITH i ORDER BY i.collection DESC, i.size DESC, i.id DESC LIMIT $limit
WITH i, COLLECT { MATCH (i)<-[:MEMBER_OF]-(f) RETURN f._row ORDER BY f._row } AS rows
RETURN i.id AS id, [place IN range(0, size(rows) - 1, size(rows) / $faces + 1) | rows[place]] AS rows

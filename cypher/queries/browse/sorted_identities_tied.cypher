// store/identity_order.py puts another property, or the other direction, in place of these.
// A seek ranges over one property, so the ties with the last item and the items beyond it are two queries.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, quality, id)
WHERE i.collection = $collection AND i.quality = $value AND i.id < $id AND i.size >= $min_size
WITH i ORDER BY i.collection DESC, i.quality DESC, i.id DESC LIMIT $limit
RETURN properties(i)

// store/identity_order.py fills in the blanks in braces.
// A seek ranges over one property, so the ties with the last item and the items beyond it are two queries.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, ${key}, id)
WHERE i.collection = $collection AND i.${key} = $value AND i.id ${beyond} $id AND i.size >= $min_size
WITH i ORDER BY i.collection ${way}, i.${key} ${way}, i.id ${way} LIMIT $limit
RETURN properties(i)

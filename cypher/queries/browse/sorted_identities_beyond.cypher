// store/identity_order.py fills in the blanks in braces.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, ${key}, id)
WHERE i.collection = $collection AND i.${key} ${beyond} $value AND i.id IS NOT NULL AND i.size >= $min_size
WITH i ORDER BY i.collection ${way}, i.${key} ${way}, i.id ${way} LIMIT $limit
RETURN properties(i)

// The identities most likely to be one person each.
// $min_size (count = 3): The fewest faces that an identity must have.
// $limit (count = 100): The most rows to give.
MATCH (identity:Identity {collection: $collection})
WHERE identity.quality IS NOT NULL AND identity.size >= $min_size
RETURN identity.id AS identity, identity.name AS name, identity.size AS size, identity.quality AS quality
ORDER BY quality DESC, size DESC, identity
LIMIT $limit

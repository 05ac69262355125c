// The largest identities that nobody has named yet.
// $limit (count = 100): The most rows to give.
MATCH (identity:Identity {collection: $collection})
WHERE identity.size IS NOT NULL AND identity.name IS NULL
RETURN identity.id AS identity, identity.size AS size, identity.quality AS quality
ORDER BY size DESC, identity
LIMIT $limit

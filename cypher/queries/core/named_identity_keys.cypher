// The value of $key and the id, for identities whose name is in a range and passes the filters given.
MATCH (i:Identity)
USING INDEX SEEK i:Identity(collection, name, id)
WHERE i.collection = $collection AND i.name >= $first AND i.name <= $last AND i.id IS NOT NULL
  AND ($exact IS NULL OR normalize(i.name) = $exact)
  AND ($pattern IS NULL OR normalize(i.name, NFKD) =~ $pattern) AND i.size >= $min_size
RETURN collect([i[$key], i.id])

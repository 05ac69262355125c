// For each range of sizes, from its first to short of its second, the number of identities. Only the index is read.
UNWIND $ranges AS range
RETURN COUNT {
  MATCH (i:Identity)
  USING INDEX SEEK i:Identity(collection, size, id)
  WHERE i.collection = $collection AND i.size >= range[0] AND i.size < range[1] AND i.id IS NOT NULL
}

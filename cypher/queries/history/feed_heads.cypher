// How far each collection's feed goes.
MATCH (c:Collection)
WHERE c.name IS NOT NULL AND NOT coalesce(c.erasing, false)
CALL (c) {
  MATCH (change:Change)
  USING INDEX change:Change(collection, seq)
  WHERE change.collection = c.name AND change.seq >= 0
  WITH change ORDER BY change.collection DESC, change.seq DESC LIMIT 1
  RETURN max(change.seq) AS newest
}
RETURN c.name AS name, c.uid AS uid, c.generation AS generation, coalesce(c.feed_floor, 0) AS floor,
  coalesce(newest, c.feed_floor, 0) AS newest

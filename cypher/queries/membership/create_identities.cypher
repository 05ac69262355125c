// One that comes without scores ranks last until it has them.
WITH datetime() AS now
UNWIND $items AS item
CREATE (i:Identity {
  collection: $collection, id: item.id, status: 'active', version: 1, born: $seq, created_at: now,
  quality: coalesce(item.quality, 0.0), distinct_size: coalesce(item.distinct_size, item.size)
})
SET i += item

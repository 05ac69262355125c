// Takes or renews the lease, unless another courier has it. The first SET is for the lock.
MATCH (w:Webhook {id: $id})
SET w._writes = coalesce(w._writes, 0) + 1
WITH w
WHERE w._courier = $courier OR coalesce(w._until <= timestamp(), true)
SET w._courier = $courier, w._until = timestamp() + 1000 * $seconds
RETURN properties(w)

// A worker says that it is alive, and is believed for $seconds.
MERGE (w:Worker {id: $id})
SET w.queue = $queue, w.busy = $busy, w.hung = $hung, w.until = timestamp() + 1000 * $seconds

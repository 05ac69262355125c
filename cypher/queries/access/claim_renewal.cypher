// The first SET takes the node's lock, so of two requests only one finds it due.
MATCH (s:Session {id: $id})
SET s.asked = coalesce(s.asked, 0) + 1
WITH s WHERE s.renew_at < $now
SET s.renew_at = $now + $seconds
RETURN count(s) > 0

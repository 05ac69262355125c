// A running job with no lease waits for its shards.
MATCH (j:Job {id: $id})
SET j.attempt = j.attempt + 0
WITH j, datetime.realtime().epochMillis AS now
RETURN j {.*, leased: coalesce(j.lease > now, false), lapsed: coalesce(j.lease <= now, false)}

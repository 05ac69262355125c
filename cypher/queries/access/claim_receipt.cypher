// The first SET takes the node's lock, so of two requests with one key only one finds it free.
MERGE (r:Receipt {id: $id})
SET r.asked = coalesce(r.asked, 0) + 1
FOREACH (_ IN CASE WHEN r.expires_at IS NULL OR r.expires_at < datetime() THEN [1] ELSE [] END |
  SET r.collection = $collection, r.request = $request, r.claim = $claim, r.body = null,
      r.expires_at = datetime() + duration({seconds: $seconds})
)
RETURN r.claim AS claim, r.request AS request, r.body AS body

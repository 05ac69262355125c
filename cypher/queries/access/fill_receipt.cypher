// Keeps the answer, unless the claim has passed to another request.
MATCH (r:Receipt {id: $id})
WHERE r.claim = $claim
SET r.body = $body, r.expires_at = datetime() + duration({seconds: $seconds})

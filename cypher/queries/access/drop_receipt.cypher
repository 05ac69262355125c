MATCH (r:Receipt {id: $id})
WHERE r.claim = $claim
DELETE r

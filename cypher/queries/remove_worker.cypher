MATCH (w:Worker {id: $id})
DELETE w

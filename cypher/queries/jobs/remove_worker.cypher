MATCH (w:Worker {id: $id})
WHERE NOT coalesce(w.hung, false)
DELETE w

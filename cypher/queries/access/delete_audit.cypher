UNWIND $ids AS id
MATCH (a:Audit {id: id})
DELETE a

MATCH (s:Session {id: $id})
SET s += $changes

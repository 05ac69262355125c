MATCH (s:Store {key: 'store'})
SET s += $changes

MATCH (s:Store {key: 'store'})
RETURN properties(s)

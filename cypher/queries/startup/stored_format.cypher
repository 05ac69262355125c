MATCH (s:Store {key: 'store'})
RETURN s.format

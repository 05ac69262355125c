MATCH (s:Session)
USING INDEX SEEK s:Session(id)
WHERE s.id > ''
DETACH DELETE s

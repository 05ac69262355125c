MATCH (l:Link)
USING INDEX SEEK l:Link(id)
WHERE l.id > ''
RETURN properties(l) AS link, COLLECT {
  MATCH (end:LinkEnd {link: l.id}) RETURN properties(end) ORDER BY end.collection = l.collections[1]
} AS ends

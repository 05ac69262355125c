// The likeliest first, of those with both ends in $among.
MATCH (l:Link)
USING INDEX SEEK l:Link(status, _rank, id)
WHERE l.status = $status AND l._rank <= $rank AND l.id IS NOT NULL AND [l._rank, l.id] < [$rank, $id]
  AND all(name IN l.collections WHERE name IN $among) AND ($collection IS NULL OR $collection IN l.collections)
RETURN l.id ORDER BY l.status DESC, l._rank DESC, l.id DESC LIMIT $limit

UNWIND $ids AS id
MATCH (l:Link {id: id})
MATCH (end:LinkEnd {link: id})
DELETE l, end

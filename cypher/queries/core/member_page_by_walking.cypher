// As member_page_by_links, for an identity that has so many of the faces that walking them all soon fills a page.
MATCH (f:Face)
USING INDEX SEEK f:Face(collection, id)
WHERE f.collection = $collection AND f.id > $after AND $id IN [(f)-[:MEMBER_OF]->(i:Identity) | i.id]
WITH f ORDER BY f.collection, f.id LIMIT $limit
RETURN f {.*, identity_id: $id, _added: null, _was: null, _was_since: null, _was_until: null}

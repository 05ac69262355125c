// An item is a link's properties, and those of its two ends.
UNWIND $links AS item
CREATE (l:Link {at: datetime(), collections: [end IN item[1] | end.collection]})
SET l += item[0]
FOREACH (given IN item[1] | CREATE (end:LinkEnd {link: l.id}) SET end += given)

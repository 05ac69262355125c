// The standing decisions of a kind that start from one of these faces. A rejection is left out if a face has joined since.
UNWIND $rows AS row
MATCH (bound:Face {collection: $collection, _row: row})<-[:BINDS {side: 0}]-(d {kind: $kind, undone: false})
USING INDEX bound:Face(collection, _row)
WITH DISTINCT d
WHERE NOT EXISTS { (d)-[:APART_FROM]->()<-[:MEMBER_OF]-(member) WHERE member._since > d.seq }
RETURN d.id AS id, d.by AS by, coalesce(d._repeats, d.id) AS original,
       [side IN [0, 1] | [(d)-[b:BINDS {side: side}]->(f) WHERE b.released_by IS NULL | f._row]] AS sides
ORDER BY d.seq

// The standing decisions that bind any of these faces, the oldest first.
UNWIND $rows AS row
MATCH (bound:Face {collection: $collection, _row: row})<-[:BINDS]-(d)
USING INDEX bound:Face(collection, _row)
WITH DISTINCT d
WHERE NOT d.undone
RETURN d.id AS id, d.kind AS kind, d.identities AS identities,
       [(d)-[b:BINDS {side: 0}]->(f) WHERE b.released_by IS NULL | f._row] AS first,
       [(d)-[b:BINDS {side: 1}]->(f) WHERE b.released_by IS NULL | f._row] AS second,
       d.seq AS seq, EXISTS { (d)-[:APART_FROM]->() } AS open,
       [(d)-[b:BINDS {side: 1}]->(f) WHERE b.released_by IS NOT NULL | f._row] AS released
ORDER BY d.seq

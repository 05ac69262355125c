// Gives the rows of the faces that named the old path.
UNWIND $moves AS move
MATCH (m:Media {collection: $collection, id: move.sha256})
USING INDEX m:Media(collection, id)
SET m.uris = [move.new] + [uri IN m.uris WHERE uri <> move.new]
WITH m, move
MATCH (m)<-[:APPEARS_IN]-(f {media: move.old})
SET f.media = move.new
RETURN collect(f._row)

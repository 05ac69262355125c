// Gives the files that need no analysis. One that has lost a face does, since the ledger may allow that face back.
UNWIND $media AS item
MATCH (m:Media {collection: $collection, id: item.sha256})
USING INDEX m:Media(collection, id)
WHERE m.sha256 IS NOT NULL AND COUNT { (m)<-[:APPEARS_IN]-() } >= m.faces
SET m.uris = m.uris + [uri IN item.uris WHERE NOT uri IN m.uris]
RETURN collect([m.id, m.faces, m.uris[0]])

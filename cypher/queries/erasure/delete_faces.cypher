// `described` are the retired identities whose name or notes were about one of these faces.
UNWIND $rows AS row
MATCH (f:Face {collection: $collection, _row: row})
USING INDEX f:Face(collection, _row)
WITH f, f.id AS id, head([(f)-[:MEMBER_OF]->(i:Identity) | i.id]) AS identity,
     [(f)-[:APPEARS_IN]->(m) | m.id] AS media, [(f)-[:WAS_IN]->(i) | i.id] AS described
DETACH DELETE f
WITH collect(id) AS faces, collect(DISTINCT identity) AS identities, collect(media) AS media, collect(described) AS described
RETURN faces, identities, COLLECT { UNWIND media AS ids UNWIND ids AS id RETURN DISTINCT id } AS media,
       COLLECT { UNWIND described AS ids UNWIND ids AS id RETURN DISTINCT id } AS described

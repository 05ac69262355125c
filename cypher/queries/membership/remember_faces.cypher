// An item is an identity that is about to be retired, and the row of a face that its name or notes are about.
UNWIND $items AS item
MATCH (i:Identity {collection: $collection, id: item[0]})
USING INDEX i:Identity(collection, id)
MATCH (f:Face {collection: $collection, _row: item[1]})
USING INDEX f:Face(collection, _row)
MERGE (f)-[:WAS_IN]->(i)

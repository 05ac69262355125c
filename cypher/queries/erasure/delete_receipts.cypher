MATCH (r:Receipt {collection: $collection})
DELETE r

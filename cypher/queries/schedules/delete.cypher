MATCH (schedule:Schedule {collection: $collection, id: $id})
DELETE schedule

MATCH (schedule:Schedule {collection: $collection, id: $id})
RETURN properties(schedule)

MERGE (schedule:Schedule {collection: $collection, id: $id})
SET schedule += $changes
RETURN properties(schedule)

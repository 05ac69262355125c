MATCH (schedule:Schedule {collection: $collection})
WHERE schedule.id > $after
RETURN properties(schedule) AS found
ORDER BY found.id

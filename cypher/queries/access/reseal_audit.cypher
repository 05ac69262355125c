// An event is its id and its sealed body.
UNWIND $events AS event
MATCH (a:Audit {id: event[0]})
SET a.body = event[1]

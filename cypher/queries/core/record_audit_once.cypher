// An event is its id and its sealed body.
UNWIND $events AS event
MERGE (a:Audit {id: event[0]})
ON CREATE SET a.body = event[1]

// An event is its id and its sealed body.
UNWIND $events AS event
CREATE (:Audit {id: event[0], body: event[1]})

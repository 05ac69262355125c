CREATE (:Audit {id: $id, body: $body})

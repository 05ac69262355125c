// The decisions that bind an identity's faces, newest first.
// $identity (identity): Its id or name.
// $start (time, optional): Only from this date or time.
// $end (time, optional): Only before this.
// $limit (count = 100): The most rows to give.
MATCH (:Identity {collection: $collection, id: $identity})-[:MERGED_INTO*0..]->(identity:Identity {status: 'active'})
MATCH (identity)<-[:MEMBER_OF]-(face:Face)<-[binds:BINDS]-(decision:Decision)
WHERE binds.released_by IS NULL AND NOT decision.undone
  AND ($start IS NULL OR decision.at >= datetime($start)) AND ($end IS NULL OR decision.at < datetime($end))
WITH decision, count(face) AS faces ORDER BY decision.seq DESC LIMIT $limit
RETURN decision.id AS decision, decision.kind AS kind, decision.by AS by, decision.at AS at, decision.note AS note, faces

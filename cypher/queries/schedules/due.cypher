// A schedule that counts faces fell due when the last face that it waited for arrived.
MATCH (schedule:Schedule {enabled: true})
MATCH (c:Collection {name: schedule.collection})
WHERE NOT coalesce(c.erasing, false) AND c.closed_at IS NULL
WITH schedule, c, schedule.after_faces +
  CASE WHEN c.clustered_rows > schedule.fired_rows THEN c.clustered_rows ELSE schedule.fired_rows END AS enough
OPTIONAL MATCH (face:Face {collection: c.name, _row: enough - 1})
WITH schedule, CASE
  WHEN enough IS NULL OR c.rows < enough THEN null
  WHEN face._added > schedule.changed_at THEN face._added
  ELSE schedule.changed_at
END AS counted_at
UNWIND [schedule.due_at, counted_at] AS time
WITH schedule, min(time) AS due_at
WHERE due_at <= $by
RETURN schedule.collection AS collection, schedule.id AS id, due_at
ORDER BY due_at

MATCH (j:Job {id: $id})
SET j += $changes, j.status = $status, j.finished_at = datetime.realtime()
REMOVE j.lease, j.stage, j.done, j.total, j.paused, j.set_aside, j.cancel, j.sent, j.doomed

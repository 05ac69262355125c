# Prometheus rules for facegraph. They expect its scrape job to be called facegraph.
groups:
  - name: facegraph
    rules:
      - alert: FacegraphDown
        expr: up{job="facegraph"} == 0
        for: 2m
        annotations: {summary: The web server or Neo4j is down}
      - alert: FacegraphWorkStopped
        expr: facegraph_up == 0 or facegraph_workers == 0
        for: 2m
        annotations: {summary: Queued work does not move}
      - alert: FacegraphJobFailed
        expr: facegraph_jobs{status="failed"} > 0
        annotations: {summary: A job gave up. Its error says why}
      - alert: FacegraphWorkerStuck
        expr: facegraph_hung_workers > 0 or facegraph_jobs_set_aside > 0
        annotations: {summary: A worker hung or a half-done job keeps failing}
      - alert: FacegraphRunHeld
        expr: facegraph_jobs{status="awaiting_approval"} > 0
        annotations: {summary: A scheduled run waits for a person}
      - alert: FacegraphScheduleMissed
        expr: facegraph_overdue_schedules > 0
        annotations: {summary: A schedule should have fired}
      - alert: FacegraphBackupFailing
        expr: facegraph_backup_failing == 1 or (facegraph_disk_free_bytes unless facegraph_backup_failing)
        annotations: {summary: Backups are off or failing}
      - alert: FacegraphBackupStale
        expr: time() - facegraph_last_backup_timestamp_seconds > 26 * 3600
        annotations: {summary: The backup of last night is missing}
      - alert: FacegraphFacesWaiting
        expr: min_over_time(facegraph_waiting_faces[10m]) > 1000
        annotations: {summary: Live faces arrive faster than they are assigned}
      - alert: FacegraphDiskNearlyFull
        expr: facegraph_disk_free_bytes < 4 * facegraph_disk_reserve_bytes
        annotations: {summary: Writes will soon stop}

"""Asks for a run when a schedule is due, by the clock or by the number of new faces."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog

from facegraph.errors import FacegraphError
from facegraph.services.consistency import locked
from facegraph.services.cron import next_time
from facegraph.services.deps import Deps
from facegraph.services.jobs import end_job
from facegraph.services.runs import queue_run
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

GRACE = timedelta(minutes=1)
"""How long a schedule may be due before it counts as overdue."""


def overdue(deps: Deps, now: datetime | None = None) -> list[dict[str, Any]]:
    """The collection, id and due_at of each schedule that a sweeper should have fired by now."""
    with deps.graph.read() as tx:
        return tx.all("due_schedules", by=(now or datetime.now(UTC)) - GRACE)


def fire_due(deps: Deps, now: datetime | None = None) -> int:
    """Fire every schedule that is due, and say how many runs that asked for. Any number of sweepers may call it."""
    now = now or datetime.now(UTC)
    with deps.graph.read() as tx:
        due = tx.all("due_schedules", by=now)
    fired = 0
    for schedule in due:
        try:
            fired += _fire(deps, schedule["collection"], schedule["id"], now)
        except FacegraphError as error:
            # It stays due, and must not hold up the other collections.
            structlog.get_logger().warning("schedule not fired", schedule=schedule["id"], error=str(error))
    return fired


def _fire(deps: Deps, name: str, id_: str, now: datetime) -> bool:
    with locked(deps, name) as (tx, collection):
        # Read again under the lock, since another sweeper may just have fired it.
        schedule = tx.value("schedule", collection=name, id=id_)
        if not schedule or not _is_due(schedule, collection, now):
            return False
        reason = _reason_to_skip(collection)
        run, reason = (None, reason) if reason else _ask_for_run(deps, tx, collection, id_)
        changes = {
            "last_at": now,
            "last_outcome": "skipped" if reason else "queued",
            "last_reason": reason,
            "last_run": run or schedule.get("last_run"),
            "fired_rows": collection.rows,
            # Counted from now, so that all the times missed in an outage make one run.
            "due_at": next_time(schedule["cron"], schedule["timezone"], now) if "cron" in schedule else None,
        }
        tx.run("save_schedule", collection=name, id=id_, changes=changes)
    return run is not None


def _ask_for_run(deps: Deps, tx: Tx, collection: Collection, id_: str) -> tuple[str | None, str | None]:
    """The run's id, or else the reason that none is needed."""
    run = queue_run(deps, tx, collection, {}, actor=f"schedule:{id_}", schedule=id_)
    if run["status"] == "awaiting_approval":
        return None, f"{run['id']} waits for approval, and nothing has changed since."
    # Or each night would leave one more run waiting, with its files.
    for job in tx.column("unfinished_jobs", collection=collection.name):
        if job["status"] == "awaiting_approval":
            end_job(deps, tx, job, "cancelled", error=f"{run['id']} took its place.")
    return run["id"], None


def _is_due(schedule: Mapping[str, Any], collection: Collection, now: datetime) -> bool:
    by_clock = "due_at" in schedule and schedule["due_at"] <= now
    new_faces = collection.rows - max(collection.clustered_rows, schedule["fired_rows"])
    return schedule["enabled"] and (by_clock or new_faces >= schedule.get("after_faces", float("inf")))


def _reason_to_skip(collection: Collection) -> str | None:
    if not collection.faces:
        return "The collection has no faces."
    if collection.changed <= collection.clustered:
        return f"No face, decision or setting has changed since the run {collection.last_run}."
    return None

"""Asks for a run when a schedule is due, by the clock or by the number of new faces."""

from datetime import UTC, datetime, timedelta

import structlog

from facegraph import store
from facegraph.errors import FacegraphError
from facegraph.services.core import Deps, locked, next_time
from facegraph.services.jobs import create_job, end_job, queue_for_photos, unfinished
from facegraph.services.network import queue_network
from facegraph.services.runs import queue_run
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus, Run, Sync, Window
from facegraph.store.schedules import Schedule
from facegraph.values import Document

GRACE = timedelta(minutes=1)
"""How long a schedule may be due before it counts as overdue."""


def overdue(deps: Deps, now: datetime | None = None) -> list[Document]:
    """The collection, id and due_at of each schedule that a sweeper should have fired by now."""
    with deps.graph.read() as tx:
        return [due.model_dump() for due in store.schedules.due(tx, (now or datetime.now(UTC)) - GRACE)]


def fire_due(deps: Deps, now: datetime | None = None) -> int:
    """Fire every schedule that is due, and say how many runs that asked for. Any number of sweepers may call it."""
    now = now or datetime.now(UTC)
    with deps.graph.read() as tx:
        due = store.schedules.due(tx, now)
    fired = 0
    for schedule in due:
        try:
            fired += _fire(deps, schedule.collection, schedule.id, now)
        except FacegraphError as error:
            # It stays due, and must not hold up the other collections.
            structlog.get_logger().warning("schedule not fired", schedule=schedule.id, error=str(error))
    return fired


def _fire(deps: Deps, name: str, id_: str, now: datetime) -> bool:
    with locked(deps, name) as (tx, collection):
        # Read again under the lock, since another sweeper may just have fired it.
        schedule = store.schedules.find(tx, name, id_)
        if not schedule or (name, id_) not in {(due.collection, due.id) for due in store.schedules.due(tx, now)}:
            return False
        outcome = (_ask_for_sync if schedule.sync else _run_if_needed)(deps, tx, collection, schedule)
        changes = {
            "last_at": now,
            # Counted from now, so that all the times missed in an outage make one run.
            "due_at": next_time(schedule.cron, schedule.timezone, now) if schedule.cron else None,
            "fired_rows": collection.rows,
        }
        store.schedules.save(tx, name, id_, changes | outcome)
    return not outcome["last_reason"]


def run_after_sync(deps: Deps, tx: Tx, collection: Collection, schedule_id: str, error: str | None) -> None:
    """Call it under the collection's lock, when a schedule's sync has ended."""
    if schedule := store.schedules.find(tx, collection.name, schedule_id):
        outcome = _run_if_needed(deps, tx, collection, schedule) | {"fired_rows": collection.rows}
        failure = {"last_outcome": "failed", "last_reason": f"The sync failed: {error}"} if error else {}
        store.schedules.save(tx, collection.name, schedule_id, outcome | failure)


def _ask_for_sync(deps: Deps, tx: Tx, collection: Collection, schedule: Schedule) -> Document:
    for job in unfinished(tx, collection.name, Sync):
        if job.schedule == schedule.id:
            return {"last_outcome": "skipped", "last_reason": f"{job.id} has not finished."}
    actor, queue = f"schedule:{schedule.id}", queue_for_photos(tx)
    job_id = create_job(deps, tx, collection, Sync, schedule.sync, actor=actor, queue=queue, schedule=schedule.id)
    return {"last_outcome": "queued", "last_reason": None, "last_sync": job_id}


def _run_if_needed(deps: Deps, tx: Tx, collection: Collection, schedule: Schedule) -> Document:
    reason = _reason_to_skip(tx, collection, schedule)
    run, reason = (None, reason) if reason else _ask_for_run(deps, tx, collection, schedule)
    if schedule.network and collection.faces:  # it waits for the run by itself
        built = store.network.built(tx, collection.name)
        queue_network(deps, tx, collection, built.window if built else Window(), actor=f"schedule:{schedule.id}")
    return {
        "last_outcome": "skipped" if reason else "queued",
        "last_reason": reason,
        "last_run": run or schedule.last_run,
    }


def _ask_for_run(deps: Deps, tx: Tx, collection: Collection, schedule: Schedule) -> tuple[str | None, str | None]:
    """The run's id, or else the reason that none is needed."""
    run = queue_run(deps, tx, collection, {}, actor=f"schedule:{schedule.id}", schedule=schedule.id, full=schedule.full)
    if run.status is JobStatus.AWAITING_APPROVAL:
        return None, f"{run.id} waits for approval, and nothing has changed since."
    # Or each night would leave one more run waiting, with its files.
    for job in store.jobs.unfinished(tx, collection.name):
        if job.status is JobStatus.AWAITING_APPROVAL:
            end_job(deps, tx, job, JobStatus.CANCELLED, error=f"{run.id} took its place.")
    return run.id, None


def _reason_to_skip(tx: Tx, collection: Collection, schedule: Schedule) -> str | None:
    if not collection.faces:
        return "The collection has no faces."
    last = store.jobs.find(tx, collection.last_run) if schedule.full and collection.last_run else None
    if collection.changed <= collection.clustered and not (isinstance(last, Run) and last.incremental):
        return f"No face, decision or setting has changed since the run {collection.last_run}."
    return None

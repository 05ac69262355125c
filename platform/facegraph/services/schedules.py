"""Re-clusters a collection by the clock, or once enough new faces have come."""

import logging
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from facegraph.errors import Conflict, FacegraphError, InvalidInput, NotFound, PreconditionFailed
from facegraph.limits import MAX_NAME_LENGTH, MAX_SCHEDULES
from facegraph.services.consistency import get_collection, locked, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit
from facegraph.services.jobs import end_job
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.services.runs import queue_run
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

log = logging.getLogger(__name__)

GRACE = timedelta(minutes=1)
"""How long a schedule may be due before it counts as overdue."""

_DEFAULTS = {"cron": None, "timezone": "UTC", "after_faces": None, "enabled": True}
_SHOWN = (
    "id",
    *_DEFAULTS,
    "due_at",
    "last_at",
    "last_outcome",
    "last_reason",
    "last_run",
    "by",
    "created_at",
    "version",
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def create_schedule(deps: Deps, name: str, fields: Mapping[str, Any], *, actor: str) -> dict[str, Any]:
    """`fields` has `cron` (and `timezone`), `after_faces`, or both, and perhaps `enabled`."""
    now = datetime.now(UTC)
    rule = checked_rule(_DEFAULTS, fields, now)
    deps.require_space()
    with locked(deps, name) as (tx, _):
        if len(tx.column("schedules", collection=name, after="")) >= MAX_SCHEDULES:
            raise Conflict(f"The collection {name!r} has {MAX_SCHEDULES} schedules, which is the limit. Remove one.")
        id_ = secrets.token_hex(6)
        stamps = {"by": actor, "created_at": now, "changed_at": now, "version": 1, "fired_rows": 0}
        saved = tx.value("save_schedule", collection=name, id=id_, changes=rule | stamps)
        audit(deps, tx, actor, "schedule.create", name, id=id_, **{key: rule[key] for key in _DEFAULTS})
    return _describe(saved)


def change_schedule(
    deps: Deps, name: str, id_: str, fields: Mapping[str, Any], *, actor: str, version: int | None = None
) -> dict[str, Any]:
    """Fields left out stay as they are, and None clears one."""
    now = datetime.now(UTC)
    with locked(deps, name) as (tx, collection):
        schedule = _schedule(tx, collection, id_, version)
        present = {key: schedule.get(key) for key in _DEFAULTS}
        rule = checked_rule(present, fields, now)
        if all(rule[key] == present[key] for key in _DEFAULTS):
            return _describe(schedule)
        if all(rule[key] == present[key] for key in ("cron", "timezone", "enabled")):
            del rule["due_at"]  # a time that is due but has not fired yet must not be lost
        stamps = {"changed_at": now, "version": schedule["version"] + 1}
        audit(deps, tx, actor, "schedule.change", name, id=id_, **fields)
        return _describe(tx.value("save_schedule", collection=name, id=id_, changes=rule | stamps))


def remove_schedule(deps: Deps, name: str, id_: str, *, actor: str, version: int | None = None) -> None:
    with locked(deps, name) as (tx, collection):
        _schedule(tx, collection, id_, version)
        tx.run("delete_schedule", collection=name, id=id_)
        audit(deps, tx, actor, "schedule.remove", name, id=id_)


def get_schedule(deps: Deps, name: str, id_: str) -> dict[str, Any]:
    with deps.graph.read() as tx:
        return _describe(_schedule(tx, get_collection(tx, name), id_))


def list_schedules(deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    with deps.graph.read() as tx:
        cursors = Cursors(deps, "schedules", get_collection(tx, name).uid)
        found = tx.column("schedules", collection=name, after=cursors.read(cursor, ""))
    return cursors.page([_describe(schedule) for schedule in found], limit, lambda item: item["id"])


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
            log.warning("The schedule %s of %r could not fire: %s", schedule["id"], schedule["collection"], error)
    return fired


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    """The first time past `after` that the line names, in UTC."""
    line = _NICKNAMES.get(cron.lower(), cron)
    try:
        if len(line) > MAX_NAME_LENGTH or len(line.split()) not in (5, 6):
            raise CronSimError("Wrong number of fields")
        times = (time.astimezone(UTC) for time in CronSim(line, after.astimezone(ZoneInfo(timezone))))
        # In the hour that repeats when clocks go back, cronsim can answer with a time that has passed.
        return next(time for time in times if time > after)
    except (CronSimError, ValueError, StopIteration) as error:
        raise InvalidInput(
            f"The cron line {cron!r:.80} is not valid: {str(error).lower() or 'no such date ever comes'}. "
            "Give minute, hour, day of month, month and day of week, such as '0 3 * * *' for 03:00 each day."
        ) from error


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


def checked_rule(present: Mapping[str, Any], fields: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    if unknown := fields.keys() - _DEFAULTS.keys():
        raise InvalidInput(f"A schedule has no field called {min(unknown)!r}. Choose from: {', '.join(_DEFAULTS)}.")
    rule = {**present, **{key: _DEFAULTS[key] if value is None else value for key, value in fields.items()}}
    if rule["cron"] is None and rule["after_faces"] is None:
        raise InvalidInput("A schedule needs a cron line, a number of new faces to run after, or both.")
    if rule["after_faces"] is not None and not 1 <= rule["after_faces"] < 2**31:
        raise InvalidInput(f"A schedule runs after 1 to {2**31 - 1:,} new faces, but this is {rule['after_faces']}.")
    if rule["timezone"].casefold() not in _zones():
        raise InvalidInput(f"No time zone is called {rule['timezone']!r:.80}. Give an IANA name, such as Europe/Paris.")
    rule["timezone"] = _zones()[rule["timezone"].casefold()]
    due_at = None
    if rule["cron"] is not None:
        rule["cron"] = " ".join(rule["cron"].split())
        due_at = next_time(rule["cron"], rule["timezone"], now)
    return rule | {"due_at": due_at if rule["enabled"] else None}


@cache
def _zones() -> dict[str, str]:
    # "localtime" would mean another zone on each host.
    return {zone.casefold(): zone for zone in available_timezones() - {"localtime"}}


def _schedule(tx: Tx, collection: Collection, id_: str, version: int | None = None) -> dict[str, Any]:
    schedule = storable(id_) and tx.value("schedule", collection=collection.name, id=id_)
    if not schedule:
        raise NotFound(f"The collection {collection.name!r} has no schedule {id_!r:.80}. List them to find its id.")
    if version not in (None, schedule["version"]):
        raise PreconditionFailed(f"The schedule {id_} is at version {schedule['version']}. Read it again.")
    return schedule


def _describe(schedule: Mapping[str, Any]) -> dict[str, Any]:
    return {key: schedule.get(key) for key in _SHOWN}

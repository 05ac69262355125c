"""Creates, changes and reads the schedules by which a collection is re-clustered."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from facegraph.errors import Conflict, InvalidInput, NotFound, PreconditionFailed
from facegraph.limits import MAX_SCHEDULES
from facegraph.services.consistency import get_collection, locked, storable
from facegraph.services.cron import next_time, zone_name
from facegraph.services.deps import Deps
from facegraph.services.events import audit
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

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


def create_schedule(deps: Deps, name: str, fields: Mapping[str, Any], *, actor: str) -> dict[str, Any]:
    """`fields` has `cron` (and `timezone`), `after_faces`, or both, and perhaps `enabled`."""
    now = datetime.now(UTC)
    rule = _checked_rule(_DEFAULTS, fields, now)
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
        rule = _checked_rule(present, fields, now)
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


def _checked_rule(present: Mapping[str, Any], fields: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    if unknown := fields.keys() - _DEFAULTS.keys():
        raise InvalidInput(f"A schedule has no field called {min(unknown)!r}. Choose from: {', '.join(_DEFAULTS)}.")
    rule = {**present, **{key: _DEFAULTS[key] if value is None else value for key, value in fields.items()}}
    if rule["cron"] is None and rule["after_faces"] is None:
        raise InvalidInput("A schedule needs a cron line, a number of new faces to run after, or both.")
    if rule["after_faces"] is not None and not 1 <= rule["after_faces"] < 2**31:
        raise InvalidInput(f"A schedule runs after 1 to {2**31 - 1:,} new faces, but this is {rule['after_faces']}.")
    rule["timezone"] = zone_name(rule["timezone"])
    due_at = None
    if rule["cron"] is not None:
        rule["cron"] = " ".join(rule["cron"].split())
        due_at = next_time(rule["cron"], rule["timezone"], now)
    return rule | {"due_at": due_at if rule["enabled"] else None}


def _schedule(tx: Tx, collection: Collection, id_: str, version: int | None = None) -> dict[str, Any]:
    schedule = storable(id_) and tx.value("schedule", collection=collection.name, id=id_)
    if not schedule:
        raise NotFound(f"The collection {collection.name!r} has no schedule {id_!r:.80}. List them to find its id.")
    if version not in (None, schedule["version"]):
        raise PreconditionFailed(f"The schedule {id_} is at version {schedule['version']}. Read it again.")
    return schedule


def _describe(schedule: Mapping[str, Any]) -> dict[str, Any]:
    return {key: schedule.get(key) for key in _SHOWN}

"""Creates, changes and reads the schedules by which a collection is re-clustered."""

import secrets
from datetime import UTC, datetime

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, NotFound, PreconditionFailed
from facegraph.limits import MAX_SCHEDULES
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    audit,
    get_collection,
    locked,
    next_time,
    storable,
    zone_name,
)
from facegraph.store import Collection, Tx
from facegraph.store.jobs import Watch
from facegraph.store.queries import as_properties
from facegraph.store.schedules import Schedule
from facegraph.values import Document

_DEFAULTS: Document = {
    "cron": None,
    "timezone": "UTC",
    "after_faces": None,
    "full": False,
    "network": False,
    "enabled": True,
}


def create_schedule(deps: Deps, name: str, fields: Document, *, actor: str, sync: Watch | None = None) -> Document:
    """`fields` has `cron` (and `timezone`), `after_faces`, or both, and perhaps `full`, `network` and `enabled`.

    `sync` has the workers read a folder, so it is for the command line alone.
    """
    now = datetime.now(UTC)
    rule = _checked_rule(_DEFAULTS, fields, now)
    if sync and not rule["cron"]:
        raise InvalidInput("A folder is synced by the clock. Give a cron line.")
    deps.require_space()
    with locked(deps, name) as (tx, _):
        if len(store.schedules.of_collection(tx, name, "")) >= MAX_SCHEDULES:
            raise Conflict(f"The collection {name!r} has {MAX_SCHEDULES} schedules, which is the limit. Remove one.")
        id_ = secrets.token_hex(6)
        stamps = {"by": actor, "created_at": now, "changed_at": now, "version": 1, "fired_rows": 0}
        saved = store.schedules.save(tx, name, id_, rule | stamps | as_properties({"sync": sync}))
        given = {key: rule[key] for key in _DEFAULTS} | ({"sync": sync.folder} if sync else {})
        audit(deps, tx, actor, "schedule.create", name, id=id_, **given)
    return saved.model_dump()


def change_schedule(
    deps: Deps, name: str, id_: str, fields: Document, *, actor: str, version: int | None = None
) -> Document:
    """Fields left out stay as they are, and None clears one."""
    now = datetime.now(UTC)
    with locked(deps, name) as (tx, collection):
        schedule = _schedule(tx, collection, id_, version)
        present = schedule.pick(*_DEFAULTS)
        rule = _checked_rule(present, fields, now)
        if all(rule[key] == present[key] for key in _DEFAULTS):
            return schedule.model_dump()
        if all(rule[key] == present[key] for key in ("cron", "timezone", "enabled")):
            del rule["due_at"]  # a time that is due but has not fired yet must not be lost
        stamps = {"changed_at": now, "version": schedule.version + 1}
        audit(deps, tx, actor, "schedule.change", name, id=id_, **fields)
        return store.schedules.save(tx, name, id_, rule | stamps).model_dump()


def remove_schedule(deps: Deps, name: str, id_: str, *, actor: str, version: int | None = None) -> None:
    with locked(deps, name) as (tx, collection):
        _schedule(tx, collection, id_, version)
        store.schedules.delete(tx, name, id_)
        audit(deps, tx, actor, "schedule.remove", name, id=id_)


def get_schedule(deps: Deps, name: str, id_: str) -> Document:
    with deps.graph.read() as tx:
        return _schedule(tx, get_collection(tx, name), id_).model_dump()


def list_schedules(deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    with deps.graph.read() as tx:
        cursors = Cursors(deps, "schedules", get_collection(tx, name).uid)
        found = store.schedules.of_collection(tx, name, cursors.read(cursor, ""))
    return cursors.page([schedule.model_dump() for schedule in found], limit, lambda item: item["id"])


def _checked_rule(present: Document, fields: Document, now: datetime) -> Document:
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


def _schedule(tx: Tx, collection: Collection, id_: str, version: int | None = None) -> Schedule:
    schedule = store.schedules.find(tx, collection.name, id_) if storable(id_) else None
    if not schedule:
        raise NotFound(f"The collection {collection.name!r} has no schedule {id_!r:.80}. List them to find its id.")
    if version not in (None, schedule.version):
        raise PreconditionFailed(f"The schedule {id_} is at version {schedule.version}. Read it again.")
    return schedule

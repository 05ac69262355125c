"""Takes backups by the clock, and keeps the newest few. The schedule lies on the Store node."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import structlog
from filelock import FileLock, Timeout

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, InvalidInput
from facegraph.services.backup.encryption import check_recipients
from facegraph.services.backup.taking import check_place, dated_name, write_backup
from facegraph.services.core import Deps, audit, next_time, zone_name
from facegraph.services.erasure import copy_name, ledger_places
from facegraph.store.places import DRAFT, Address, place_at
from facegraph.values import Document

_RETRY = timedelta(minutes=10)
_LATE = timedelta(hours=2)
_OUTCOME = ("since", "due_at", "last_at", "last_file", "last_error", "ledger_error")
_SUFFIXES = (".zip", ".zip.age")


def set_schedule(
    deps: Deps, address: Address, cron: str, timezone: str, keep: int, *, actor: str, recipients: Sequence[str] = ()
) -> None:
    check_recipients(recipients)
    check_place(deps, place := place_at(address))
    if not 1 <= keep < 2**31:
        raise InvalidInput(f"A schedule keeps 1 backup or more, but this is {keep}.")
    timezone, now = zone_name(timezone), datetime.now(UTC)
    rule: Document = {"folder": str(place), "cron": cron, "timezone": timezone, "keep": keep}
    rule |= {"recipients": [key.strip() for key in recipients]} if recipients else {}
    changes = {"rule": json.dumps(rule), "since": now, "due_at": next_time(cron, timezone, now), "last_error": None}
    with deps.graph.write() as tx:
        store.startup.update_store(tx, _stored(changes))
        audit(deps, tx, actor, "backup.schedule", **rule)


def retime_schedule(deps: Deps, cron: str, timezone: str, keep: int, *, actor: str) -> None:
    """Where backups go and who can read them stay the operator's choice, since no token may get at the vectors."""
    schedule = _required(deps)
    set_schedule(deps, schedule["folder"], cron, timezone, keep, recipients=schedule["recipients"], actor=actor)


def back_up_soon(deps: Deps, *, actor: str) -> None:
    """Make the schedule due."""
    _required(deps)
    with deps.graph.write() as tx:
        store.startup.update_store(tx, _stored({"due_at": datetime.now(UTC)}))
        audit(deps, tx, actor, "backup.request")


def remove_schedule(deps: Deps, *, actor: str) -> None:
    with deps.graph.write() as tx:
        store.startup.update_store(tx, _stored(dict.fromkeys(("rule", *_OUTCOME))))
        audit(deps, tx, actor, "backup.unschedule")


def get_schedule(deps: Deps) -> Document | None:
    with deps.graph.read() as tx:
        stamp = store.startup.read_stamp(tx)
    if not (stamp and stamp.backup_rule) or stamp.restoring:
        return None
    copy = place_at(stamp.backup_rule["folder"]).address(copy_name(stamp))
    outcome = {name: getattr(stamp, f"backup_{name}") for name in _OUTCOME}
    return {"recipients": [], **stamp.backup_rule, "prefix": f"scheduled-{stamp.id}", "ledger_copy": copy, **outcome}


def backup_error(deps: Deps) -> str | None:
    """Why the last scheduled backup, or a copy of the ledger, failed."""
    with deps.graph.read() as tx:
        stamp = store.startup.read_stamp(tx)
    return (stamp.backup_last_error or stamp.backup_ledger_error) if stamp and ledger_places(stamp) else None


def missed_since(schedule: Document, now: datetime) -> datetime | None:
    """The first time for which there is no backup, once that is long past."""
    last = max(filter(None, (schedule["last_at"], schedule["since"])), default=None)
    due_at: datetime = next_time(schedule["cron"], schedule["timezone"], last) if last else schedule["due_at"]
    return due_at if due_at + _LATE < now else None


def list_backups(schedule: Document) -> list[Document]:
    """Those in the schedule's place, the newest first. A restored store counts as another: the first may still run."""
    found = [file for file in place_at(schedule["folder"]).files() if file.name.endswith(_SUFFIXES)]
    return [
        {"name": name, "bytes": size, "at": at, "encrypted": name.endswith(".age"), "own": own}
        for name, size, at in sorted(found, key=lambda file: file.modified, reverse=True)
        if (own := name.startswith(schedule["prefix"])) or name.startswith("scheduled-")
    ]


def back_up_if_due(deps: Deps, now: datetime | None = None) -> None:
    """Any number of sweepers may call it. A backup that was killed is still due, and one that failed is tried again."""
    now = now or datetime.now(UTC)
    if _due(deps, now):
        with suppress(Timeout), FileLock(deps.vault.path / "backup.lock", timeout=0, mode=0o600):
            if schedule := _due(deps, now):
                outcome = _attempt(deps, schedule, now)
                with deps.graph.write() as tx:
                    store.startup.update_store(tx, _stored(outcome))


def _required(deps: Deps) -> Document:
    if not (schedule := get_schedule(deps)):
        raise Conflict("No place for backups has been chosen. The operator does that with `facegraph backup-schedule`.")
    return schedule


def _due(deps: Deps, now: datetime) -> Document | None:
    schedule = get_schedule(deps)
    return schedule if schedule and schedule["due_at"] <= now else None


def _attempt(deps: Deps, schedule: Document, now: datetime) -> Document:
    """Only this store's scheduled backups are ever deleted, and only once a new one is whole."""
    place, prefix, recipients = place_at(schedule["folder"]), schedule["prefix"], schedule["recipients"]

    def own(*suffixes: str) -> list[str]:
        return [name for name, *_ in place.files() if name.startswith(f"{prefix}-") and name.endswith(suffixes)]

    try:
        for draft in own(DRAFT):
            place.remove(draft)
        taken = write_backup(deps, place, dated_name(prefix, now, recipients), recipients, actor="schedule:backup")
        for old in own(*_SUFFIXES)[: -schedule["keep"]]:
            place.remove(old)
    except (FacegraphError, OSError) as error:
        structlog.get_logger().error("backup failed", error=str(error))
        return {"due_at": min(now + _RETRY, _next(schedule, now)), "last_error": str(error)}
    structlog.get_logger().info("backup taken", **taken)
    return {"due_at": _next(schedule, now), "last_at": now, "last_file": taken["path"], "last_error": None}


def _next(schedule: Document, now: datetime) -> datetime:
    """Counted from the end, so that a backup that outlasts its interval leaves the writers a turn."""
    return next_time(schedule["cron"], schedule["timezone"], max(now, datetime.now(UTC)))


def _stored(values: Document) -> Document:
    return {f"backup_{name}": value for name, value in values.items()}

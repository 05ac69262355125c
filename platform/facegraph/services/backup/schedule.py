"""Takes backups by the clock, and keeps the newest few. The schedule lies on the Store node."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import structlog
from filelock import FileLock, Timeout

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, InvalidInput
from facegraph.private_files import write_private
from facegraph.services.backup.taking import DRAFT, check_place, dated_name, take_backup
from facegraph.services.core import Deps, audit, next_time, zone_name
from facegraph.store.durable import sync_folder
from facegraph.store.ledger import whole_lines
from facegraph.values import Document

_RETRY = timedelta(minutes=10)
_OUTCOME = ("due_at", "last_at", "last_file", "last_error", "ledger_error")


def set_schedule(deps: Deps, folder: Path, cron: str, timezone: str, keep: int, *, actor: str) -> None:
    check_place(deps, folder)
    if keep < 1:
        raise InvalidInput(f"A schedule keeps 1 backup or more, but this is {keep}.")
    timezone = zone_name(timezone)
    due_at = next_time(cron, timezone, datetime.now(UTC))
    rule: Document = {"folder": str(folder.resolve()), "cron": cron, "timezone": timezone, "keep": keep}
    with deps.graph.write() as tx:
        changes = {"backup_rule": json.dumps(rule), "backup_due_at": due_at, "backup_last_error": None}
        store.startup.update_store(tx, changes)
        audit(deps, tx, actor, "backup.schedule", **rule)


def remove_schedule(deps: Deps, *, actor: str) -> None:
    with deps.graph.write() as tx:
        store.startup.update_store(tx, {f"backup_{name}": None for name in ("rule", *_OUTCOME)})
        audit(deps, tx, actor, "backup.unschedule")


def get_schedule(deps: Deps) -> Document | None:
    with deps.graph.read() as tx:
        stamp = store.startup.read_stamp(tx)
    if not (stamp and stamp.backup_rule) or stamp.restoring:
        return None
    prefix = f"scheduled-{stamp.id}"
    files = {"prefix": prefix, "ledger_copy": str(Path(stamp.backup_rule["folder"], f"{prefix}.ledger"))}
    return {**stamp.backup_rule, **files, **{name: getattr(stamp, f"backup_{name}") for name in _OUTCOME}}


def backup_error(deps: Deps) -> str | None:
    """Why the last scheduled backup, or the copy of the ledger, failed."""
    schedule = get_schedule(deps)
    return (schedule["last_error"] or schedule["ledger_error"]) if schedule else None


def backups_of_other_stores(schedule: Document) -> list[Path]:
    """Those in the schedule's folder. A restored store counts as another, since the first may still be running."""
    found = Path(schedule["folder"]).glob("scheduled-*.zip")
    return sorted(path for path in found if not path.name.startswith(schedule["prefix"]))


def copy_ledger(deps: Deps) -> None:
    """Keep a current copy beside the backups. With only a nightly one, a restore would undo that day's erasures."""
    if not (schedule := get_schedule(deps)):
        return
    try:
        _bring_up_to_date(Path(schedule["ledger_copy"]), deps)
        error = None
    except (FacegraphError, OSError) as fault:
        error = str(fault)
    if error != schedule["ledger_error"]:
        _record(deps, {"ledger_error": error})


def _bring_up_to_date(copy: Path, deps: Deps) -> None:
    check_place(deps, copy.parent)  # or a disk that is not mounted would get a folder in its place
    if copy.exists() and copy.stat().st_size == deps.ledger.path.stat().st_size:
        return
    copied, lines = copy.read_bytes() if copy.exists() else b"", b"".join(whole_lines(deps.ledger.path))
    if not lines.startswith(copied):
        raise Conflict(f"{deps.ledger.path} lacks entries that its copy {copy} has. Put the copy in its place.")
    write_private(copy, lines.decode())
    sync_folder(copy.parent)


def back_up_if_due(deps: Deps, now: datetime | None = None) -> None:
    """Any number of sweepers may call it. A backup that was killed is still due, and one that failed is tried again."""
    now = now or datetime.now(UTC)
    if _due(deps, now):
        with suppress(Timeout), FileLock(deps.vault.path / "backup.lock", timeout=0, mode=0o600):
            if schedule := _due(deps, now):
                _record(deps, _attempt(deps, schedule, now))


def _due(deps: Deps, now: datetime) -> Document | None:
    schedule = get_schedule(deps)
    return schedule if schedule and schedule["due_at"] <= now else None


def _attempt(deps: Deps, schedule: Document, now: datetime) -> Document:
    """Only this store's scheduled backups are ever deleted, and only once a new one is on disk."""
    folder, prefix = Path(schedule["folder"]), schedule["prefix"]
    try:
        for draft in folder.glob(f"{prefix}-*{DRAFT}"):
            draft.unlink()
        taken = take_backup(deps, folder / dated_name(prefix, now), actor="schedule:backup")
        for old in sorted(folder.glob(f"{prefix}-*.zip"))[: -schedule["keep"]]:
            old.unlink()
    except (FacegraphError, OSError) as error:
        structlog.get_logger().error("backup failed", error=str(error))
        return {"due_at": min(now + _RETRY, _next(schedule, now)), "last_error": str(error)}
    structlog.get_logger().info("backup taken", **taken)
    return {"due_at": _next(schedule, now), "last_at": now, "last_file": taken["path"], "last_error": None}


def _next(schedule: Document, now: datetime) -> datetime:
    """Counted from the end, so that a backup that outlasts its interval leaves the writers a turn."""
    return next_time(schedule["cron"], schedule["timezone"], max(now, datetime.now(UTC)))


def _record(deps: Deps, outcome: Document) -> None:
    with deps.graph.write() as tx:
        store.startup.update_store(tx, {f"backup_{name}": value for name, value in outcome.items()})

"""Finds what needs a person just now."""

import shutil
from collections.abc import Container, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from facegraph import store
from facegraph.broker import QUICK, WORK
from facegraph.errors import Unavailable
from facegraph.services.backup import backup_error, get_schedule, missed_since
from facegraph.services.core import Deps
from facegraph.services.jobs import hung_workers, living_workers
from facegraph.services.schedules import overdue
from facegraph.store.jobs import JobStatus
from facegraph.store.notices import stalled_jobs

DISK, NEO4J = "disk", "neo4j"

_RESTART_SECONDS = 120  # a part that comes back within this is not worth a notice
_LOW_RESERVES, _ENOUGH_RESERVES = 4, 4.5  # two marks, or a disk that hovers at one would send notices all day


class Trouble(NamedTuple):
    key: str  # the same for as long as it lasts
    title: str
    detail: str
    patience: float = 0  # the seconds that it must last before anyone is told


def find_troubles(deps: Deps, standing: Container[str] = (), now: datetime | None = None) -> list[Trouble]:
    """`standing` has the keys of the last look. With NEO4J among those found, nothing is known of the graph's."""
    found, now = list(_disk(deps, standing)), now or datetime.now(UTC)
    try:
        found += [*_jobs(deps), *_schedules(deps, now), *_backups(deps, now), *_workers(deps)]
    except Unavailable as error:
        found.append(Trouble(NEO4J, "Neo4j does not answer", str(error), _RESTART_SECONDS))
    return list({trouble.key: trouble for trouble in found}.values())


def _disk(deps: Deps, standing: Container[str]) -> Iterator[Trouble]:
    reserve = deps.settings.disk_reserve_mb * 2**20
    free, place = min((shutil.disk_usage(at).free, at) for at in (deps.vault.path, deps.home.neo4j) if at.exists())
    if free < reserve * (_ENOUGH_RESERVES if DISK in standing else _LOW_RESERVES):
        detail = f"{place} has {free >> 20:,} MiB free, and writes stop at {reserve >> 20:,} MiB. Free some space."
        yield Trouble(DISK, "The disk is nearly full", detail)


def _jobs(deps: Deps) -> Iterator[Trouble]:
    with deps.graph.read() as tx:
        stalled, set_aside = stalled_jobs(tx), store.jobs.set_aside(tx)
    for job in stalled:
        what = "failed" if job.status is JobStatus.FAILED else "waits for approval"
        title = f"A {job.kind} of {job.collection} {what}"
        yield Trouble(f"{job.status} {job.kind} {job.collection}", title, f"{job.id}: {job.why}")
    for one in set_aside:
        yield Trouble(f"set aside {one.id}", f"A job of {one.collection} keeps failing", f"{one.id}: {one.error}")


def _schedules(deps: Deps, now: datetime) -> Iterator[Trouble]:
    for late in overdue(deps, now):
        name, detail = late["collection"], f"The schedule {late['id']} was due at {_when(late['due_at'])}."
        yield Trouble(f"schedule {late['id']} {name}", f"A schedule of {name} was missed", detail)


def _backups(deps: Deps, now: datetime) -> Iterator[Trouble]:
    """One key, since a backup that keeps failing also grows stale."""
    if error := backup_error(deps):
        yield Trouble("backup", "Backups are failing", error)
    elif (schedule := get_schedule(deps)) and (since := missed_since(schedule, now)):
        yield Trouble("backup", "The last backup is stale", f"The one due at {_when(since)} has not been taken.")


def _workers(deps: Deps) -> Iterator[Trouble]:
    with deps.graph.read() as tx:
        hung, queues = hung_workers(tx), {worker.queue for worker in living_workers(tx)}
    if hung:
        yield Trouble("hung", "A worker is stuck", f"{', '.join(hung)} made no progress. Its work goes to another.")
    if absent := sorted({WORK, QUICK} - queues):
        detail = f"None reports in on the queue {' or '.join(absent)}. Run `facegraph status`."
        yield Trouble("workers", "No worker is running", detail, _RESTART_SECONDS)


def _when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"

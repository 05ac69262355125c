"""The state of the installation as numbers, for a monitoring system."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from facegraph import store
from facegraph.errors import FacegraphError
from facegraph.services.backup import get_schedule
from facegraph.services.core import Deps, list_collections
from facegraph.services.operations.status import health
from facegraph.store.jobs import JobStatus
from facegraph.store.migrations import verify


class Gauge(NamedTuple):
    name: str
    meaning: str
    labels: Sequence[str]
    samples: Sequence[tuple[Sequence[str], float]]


def store_answers(deps: Deps) -> bool:
    try:
        verify(deps.graph, deps.vault, deps.keys)
    except FacegraphError:
        return False
    return True


def read_gauges(deps: Deps) -> Iterator[Gauge]:
    state = health(deps)
    yield Gauge("up", "Whether a part answers", ["part"], [([p], state[p]) for p in ("neo4j", "broker", "sweeper")])
    yield Gauge("workers", "Workers alive", ["queue"], [([queue], n) for queue, n in state["workers"].items()])
    yield _single("hung_workers", "Workers that hang, or lately did", len(state["hung_workers"]))
    yield _single("jobs_set_aside", "Half-done jobs that keep failing", len(state["jobs_set_aside"]))
    yield _single("overdue_schedules", "Schedules that should have fired", len(state["overdue_schedules"]))
    yield _single("disk_free_bytes", "Free space for the vault", shutil.disk_usage(deps.vault.path).free)
    yield _single("disk_reserve_bytes", "Writes stop at this much free space", deps.settings.disk_reserve_mb * 2**20)
    with suppress(FacegraphError):
        yield from _contents(deps)


def _contents(deps: Deps) -> Iterator[Gauge]:
    collections = list_collections(deps)
    with deps.graph.read() as tx:
        waiting = [([one.name], store.live.count_waiting(tx, one.name)) for one in collections]
        jobs = store.jobs.tallies(tx)
    yield Gauge("faces", "Faces", ["collection"], [([one.name], one.faces) for one in collections])
    yield Gauge(
        "identities", "Active identities", ["collection"], [([one.name], one.identities) for one in collections]
    )
    yield Gauge("waiting_faces", "Live faces with no identity yet", ["collection"], waiting)
    counts = [([group.kind, group.status], group.jobs) for group in jobs]
    yield Gauge("jobs", "Jobs that are unfinished, or failed and not yet pruned", ["kind", "status"], counts)
    waits = [time.time() - group.oldest for group in jobs if group.status is JobStatus.QUEUED]
    yield _single("oldest_queued_job_seconds", "Age of the oldest job in a queue", max(waits, default=0))
    if backups := get_schedule(deps):
        taken = backups["last_at"].timestamp() if backups["last_at"] else 0
        yield _single("last_backup_timestamp_seconds", "When the last scheduled backup was taken", taken)
        failing = bool(backups["last_error"] or backups["ledger_error"])
        yield _single("backup_failing", "Whether the last scheduled backup, or the ledger's copy, failed", failing)


def _single(name: str, meaning: str, value: float) -> Gauge:
    return Gauge(name, meaning, [], [([], value)])

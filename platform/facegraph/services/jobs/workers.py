"""Which workers and sweepers are alive. Each keeps a Worker node fresh."""

import socket

import psutil

from facegraph import store
from facegraph.broker import PHOTOS, WORK
from facegraph.services.core import Deps
from facegraph.store import Tx
from facegraph.store.jobs import Worker

SWEEPER = "sweeper"
BEAT_SECONDS = 2.0
_SILENT_SECONDS = 15
_HUNG_SHOWN_SECONDS = 600


def beat(deps: Deps, pid: int, queue: str, *, busy: bool = False, hung: bool = False) -> None:
    with deps.graph.write() as tx:
        seconds = _HUNG_SHOWN_SECONDS if hung else _SILENT_SECONDS
        store.jobs.beat(tx, _address(pid), queue, busy, hung, seconds=seconds)


def extend_lease(deps: Deps, job: tuple[str, int] | None) -> None:
    """`job` is an id and an attempt. This waits for as long as that job's own transaction lasts."""
    if job:
        with deps.graph.write() as tx:
            store.jobs.renew(tx, job[0], job[1], deps.settings.lease_seconds, {})


def leave(deps: Deps, pid: int, job: tuple[str, int] | None = None) -> None:
    """The process has ended, so its job need not wait for the lease to run out."""
    with deps.graph.write() as tx:
        store.jobs.remove_worker(tx, _address(pid))
        if job:
            store.jobs.renew(tx, job[0], job[1], 0, {})


def living_workers(tx: Tx) -> list[Worker]:
    return [worker for worker in store.jobs.workers(tx) if not (worker.hung or _known_dead(worker.id))]


def photo_workers(tx: Tx) -> int:
    return sum(worker.queue == PHOTOS for worker in living_workers(tx))


def queue_for_photos(tx: Tx) -> str:
    """Where nobody runs a worker for photos, they take their turn with the runs."""
    return PHOTOS if photo_workers(tx) else WORK


def hung_workers(tx: Tx) -> list[str]:
    """Those that hang now, and those that were lately ended for it."""
    return [worker.id for worker in store.jobs.workers(tx) if worker.hung]


def _address(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def _known_dead(address: str) -> bool:
    host, _, pid = address.rpartition(":")
    return host == socket.gethostname() and not psutil.pid_exists(int(pid))

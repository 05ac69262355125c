"""Which workers and sweepers are alive. Each keeps a Worker node fresh."""

import socket
from typing import Any

import psutil

from facegraph.services.deps import Deps
from facegraph.store.graph import Tx

SWEEPER = "sweeper"
BEAT_SECONDS = 2.0
_SILENT_SECONDS = 15
_HUNG_SHOWN_SECONDS = 600


def beat(deps: Deps, pid: int, queue: str, *, busy: bool = False, hung: bool = False) -> None:
    with deps.graph.write() as tx:
        seconds = _HUNG_SHOWN_SECONDS if hung else _SILENT_SECONDS
        tx.run("beat", id=_address(pid), queue=queue, busy=busy, hung=hung, seconds=seconds)


def extend_lease(deps: Deps, job: tuple[str, int] | None) -> None:
    """`job` is an id and an attempt. This waits for as long as that job's own transaction lasts."""
    if job:
        with deps.graph.write() as tx:
            tx.run("renew_job", id=job[0], attempt=job[1], seconds=deps.settings.lease_seconds, changes={})


def leave(deps: Deps, pid: int, job: tuple[str, int] | None = None) -> None:
    """The process has ended, so its job need not wait for the lease to run out."""
    with deps.graph.write() as tx:
        tx.run("remove_worker", id=_address(pid))
        if job:
            tx.run("renew_job", id=job[0], attempt=job[1], seconds=0, changes={})


def present(tx: Tx) -> list[dict[str, Any]]:
    """Each has `id`, which is "host:pid", `queue` and `busy`."""
    return [worker for worker in tx.column("workers") if not (worker.get("hung") or _known_dead(worker["id"]))]


def hung_workers(tx: Tx) -> list[str]:
    """Those that hang now, and those that were lately ended for it."""
    return [worker["id"] for worker in tx.column("workers") if worker.get("hung")]


def _address(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def _known_dead(address: str) -> bool:
    host, _, pid = address.rpartition(":")
    return host == socket.gethostname() and not psutil.pid_exists(int(pid))

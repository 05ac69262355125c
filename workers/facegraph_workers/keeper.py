"""Renews a worker's lease from a process of its own, since long native calls would starve a thread.

It reads from stdin one JSON line for each change: what the worker is busy with. When stdin closes, the worker has died.
A worker that shows no sign of progress is killed, since it may hold locks that no other could take from it.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil
import structlog

from facegraph.errors import FacegraphError
from facegraph.logs import configure_logs
from facegraph.services.core import open_deps
from facegraph.services.jobs import BEAT_SECONDS, beat, extend_lease, leave
from facegraph.settings import Settings, load_settings
from facegraph.values import Document

_LEAST_CPU_SHARE = 0.01  # waiting for a lock takes a little


class Keeper:
    """The worker's end."""

    def __init__(self, queue_name: str) -> None:
        command = [sys.executable, "-P", "-m", __name__, queue_name, str(os.getpid())]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, bufsize=1)
        threading.Thread(target=self._follow, daemon=True).start()

    @contextmanager
    def busy(self, job: tuple[str, int] | None = None) -> Iterator[None]:
        self._tell({"job": job})
        try:
            yield
        finally:
            self._tell({})

    def _follow(self) -> None:
        """Without its keeper a worker would lose every long job, so it ends too, and is started afresh."""
        self.process.wait()
        os._exit(1)

    def _tell(self, state: Document) -> None:
        print(json.dumps(state), file=self.process.stdin)


class Vigil:
    """Tells whether a worker hangs: it is stopped, or has long been at one task without using the processor."""

    def __init__(self, worker: psutil.Process, settings: Settings) -> None:
        self.worker, self.settings = worker, settings
        self.cpu = 0.0
        self.task: Document | None = None
        # Counted in looks, so that a pause of the whole machine is nobody's fault.
        self.stopped_seconds = self.still_seconds = 0.0

    def look(self, task: Document) -> None:
        """Call it once in each BEAT_SECONDS. `task` is empty while the worker is idle."""
        family = [self.worker, *(child for child in self.worker.children(recursive=True) if child.pid != os.getpid())]
        cpu = sum(sum(process.cpu_times()[:2]) for process in family)
        moving = not task or task is not self.task or abs(cpu - self.cpu) > _LEAST_CPU_SHARE * BEAT_SECONDS
        stopped = self.worker.status() == psutil.STATUS_STOPPED
        self.cpu, self.task = cpu, task
        self.stopped_seconds = self.stopped_seconds + BEAT_SECONDS if stopped else 0
        self.still_seconds = 0 if moving else self.still_seconds + BEAT_SECONDS

    @property
    def hangs(self) -> bool:
        return self.stopped_seconds > 0 or self.lost

    @property
    def lost(self) -> bool:
        return self.stopped_seconds >= self.settings.lease_seconds or self.still_seconds >= self.settings.stall_seconds


def keep(queue_name: str, pid: int) -> None:
    # It must outlive the worker by a moment, also when both are signalled.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    configure_logs(logging.INFO)
    deps = open_deps(load_settings())
    vigil = Vigil(psutil.Process(pid), deps.settings)
    state: Document = {}
    ended = threading.Event()

    def listen() -> None:
        nonlocal state
        for line in sys.stdin:
            state = json.loads(line)
        ended.set()

    def repeat(action: Callable[[], None], seconds: float) -> None:
        while not ended.is_set():
            with suppress(FacegraphError, psutil.NoSuchProcess):
                action()
            ended.wait(seconds)

    def watch() -> None:
        vigil.look(state)
        try:
            beat(deps, pid, queue_name, busy=bool(state), hung=vigil.hangs)
        finally:
            if vigil.lost:
                structlog.get_logger().error("worker hung", pid=pid, job=state.get("job"))
                vigil.worker.kill()
                ended.set()

    threading.Thread(target=listen, daemon=True).start()
    # In a thread of its own, or a worker would seem dead while its job holds one long transaction.
    beating = threading.Thread(target=repeat, args=(watch, BEAT_SECONDS), daemon=True)
    beating.start()
    repeat(lambda: extend_lease(deps, None if vigil.hangs else state.get("job")), deps.settings.lease_seconds / 4)
    beating.join()
    with suppress(FacegraphError):
        leave(deps, pid, state.get("job"))
    deps.close()


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]))

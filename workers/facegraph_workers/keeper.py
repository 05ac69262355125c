"""Renews a worker's lease from a process of its own, since long native calls would starve a thread.

It reads from stdin one JSON line for each change: what the worker is busy with. When stdin closes, the worker has died.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from facegraph.errors import FacegraphError
from facegraph.services.deps import open_deps
from facegraph.services.presence import BEAT_SECONDS, beat, extend_lease, leave
from facegraph.settings import load_settings


class Keeper:
    """The worker's end."""

    def __init__(self, queue_name: str) -> None:
        command = [sys.executable, "-P", "-m", __name__, queue_name, str(os.getpid())]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, bufsize=1)
        threading.Thread(target=self._follow, daemon=True).start()

    @contextmanager
    def busy(self, job: tuple[str, int] | None = None) -> Iterator[None]:
        self._tell({"busy": True, "job": job})
        try:
            yield
        finally:
            self._tell({})

    def _follow(self) -> None:
        """Without its keeper a worker would lose every long job, so it ends too, and is started afresh."""
        self.process.wait()
        os._exit(1)

    def _tell(self, state: dict[str, Any]) -> None:
        print(json.dumps(state), file=self.process.stdin)


def keep(queue_name: str, pid: int) -> None:
    # It must outlive the worker by a moment, also when both are signalled.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    deps = open_deps(load_settings())
    state: dict[str, Any] = {}
    ended = threading.Event()

    def listen() -> None:
        nonlocal state
        for line in sys.stdin:
            state = json.loads(line)
        ended.set()

    def repeat(action: Callable[[], None], seconds: float) -> None:
        while not ended.is_set():
            with suppress(FacegraphError):
                action()
            ended.wait(seconds)

    threading.Thread(target=listen, daemon=True).start()
    # In a thread of its own, or a worker would seem dead while its job holds one long transaction.
    beating = threading.Thread(
        target=repeat,
        args=(lambda: beat(deps, pid, queue_name, busy=bool(state.get("busy"))), BEAT_SECONDS),
        daemon=True,
    )
    beating.start()
    repeat(lambda: extend_lease(deps, state.get("job")), deps.settings.lease_seconds / 4)
    beating.join()
    with suppress(FacegraphError):
        leave(deps, pid, state.get("job"))
    deps.close()


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]))

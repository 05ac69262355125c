"""Starts, finds and stops a home's processes.

Each carries a mark in its environment that names its part and its home, and passes it to its children.
Unlike a file of pids, the mark finds every orphan after any crash, and never points at a reused pid.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

from facegraph.home import Home, settings_as_text
from facegraph.stack.logs import open_log

MARK = "_FACEGRAPH_PART"
# Jobs survive a kill, so a busy worker gets little time. Neo4j gets enough for a checkpoint.
GRACE_SECONDS = 5
NEO4J_GRACE_SECONDS = 60


def python_module(*arguments: str) -> list[str]:
    # -P keeps files in the working directory from shadowing modules.
    return [sys.executable, "-P", "-m", *arguments]


def environment(home: Home, part: str) -> dict[str, str]:
    return {
        **os.environ,
        **{f"FACEGRAPH_{name.upper()}": text for name, text in settings_as_text(home.settings).items()},
        "FACEGRAPH_HOME": str(home.path),
        "SPT_NOENV": "1",  # where setproctitle is installed, Celery would write its title over the mark
        MARK: f"{part} {home.path}",
    }


def spawn(home: Home, part: str, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a part in a session of its own, so that a terminal's signals do not reach it."""
    with open_log(home, part) as log:
        options = {"env": environment(home, part), "cwd": home.path, "stdout": log, "stderr": log, **options}
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, umask=0o077, **options)


def part_of(home: Home, pid: int) -> str | None:
    """Which of this home's parts the process belongs to, if any."""
    try:
        part, _, path = psutil.Process(pid).environ().get(MARK, "").partition(" ")
    except (psutil.Error, OSError):
        return None
    return part if path == str(home.path) else None


def find(home: Home) -> dict[psutil.Process, str]:
    """Every process of the home but this one, with its part."""
    found = {}
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.NoSuchProcess):
            # Made before the mark is read: this object refuses to signal a later owner of its pid.
            process = psutil.Process(pid)
            if part := part_of(home, pid):
                found[process] = part
    return found


def listens(pid: int, port: int) -> bool:
    with suppress(psutil.Error):
        sockets = psutil.Process(pid).net_connections("tcp")
        return any(one.status == psutil.CONN_LISTEN and one.laddr.port == port for one in sockets)
    return False


def stop_parts(home: Home) -> None:
    """Stop all the home's other processes, Neo4j last."""
    while found := find(home):
        clients = [process for process, part in found.items() if part != "neo4j"]
        stop(clients or found, GRACE_SECONDS if clients else NEO4J_GRACE_SECONDS)


def stop_part(home: Home, part: str, grace_seconds: float) -> None:
    stop([process for process, its_part in find(home).items() if its_part == part], grace_seconds)


def stop(processes: Iterable[psutil.Process], grace_seconds: float) -> None:
    """Ask the processes to end, kill those that outlast the grace, and wait until all are gone."""
    left = list(processes)
    for process in left:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            process.resume()  # a suspended process would never act on the request
    deadline = time.monotonic() + grace_seconds
    ended: list[psutil.Process] = list(left)
    while left := [process for process in left if _runs(process)]:
        if time.monotonic() >= deadline:
            for process in left:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        time.sleep(0.05)
    # Let their parents reap them, so that no pid is seen to outlive this call.
    psutil.wait_procs(ended, timeout=2)


def _runs(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # A dying Java shows as a zombie while its other threads still hold its files and port.
        return bool(process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1))
    return False

"""Starts and stops a home's stack."""

import os
import subprocess
import threading
import time
from contextlib import nullcontext, suppress
from typing import NoReturn

import psutil
from filelock import FileLock

from facegraph.errors import Conflict, Unavailable
from facegraph.home import REMEMBERED, Home, settings_as_text
from facegraph.progress import Progress, silent
from facegraph.settings import Settings
from facegraph.stack import preflight, processes
from facegraph.stack.jars import fetch_jars
from facegraph.stack.java import find_java
from facegraph.stack.logs import last_words, log_path, log_size
from facegraph.stack.report import Status, status
from facegraph.stack.staging import tidy
from facegraph.stack.state import MIGRATING, State

__all__ = ["down", "status", "up", "up_in_foreground"]

SUPERVISOR = processes.python_module("facegraph.stack.supervisor")
READY_SECONDS = 600
CRASHES_TOLERATED = 2
STOP_SECONDS = processes.GRACE_SECONDS + processes.NEO4J_GRACE_SECONDS + 15


def up(settings: Settings, progress: Progress = silent) -> tuple[Status, list[str]]:
    """Start whatever is not running, and wait until all is ready.

    Gives the `status`, with notes for the user. The stack keeps running after this process ends.
    """
    home = open_home(settings)
    with control_lock(home):
        await_stop(home)
        running = running_supervisor(home)
        if running:
            _refuse_other_settings(home, running)
        else:
            _prepare(home, progress)
            _start_supervisor(home)
    try:
        report = await_ready(home, progress)
    except BaseException:
        if not running:
            down(settings)
        raise
    return report, [] if running else State.read(home).notes


def up_in_foreground(settings: Settings, progress: Progress = silent) -> NoReturn:
    """Become the supervisor, which runs until SIGTERM."""
    home = open_home(settings)
    with control_lock(home):
        await_stop(home)
        if running_supervisor(home):
            raise Conflict(f"The stack in {home.path} is already running. Run `facegraph down` first.")
        _prepare(home, progress)
    os.execve(SUPERVISOR[0], SUPERVISOR, processes.environment(home, "supervisor"))


def down(settings: Settings) -> bool:
    """Stop every process of the home, and keep its data. Says whether any was running."""
    preflight.check_platform()
    home = Home(settings)
    with control_lock(home) if (home.path / "run").exists() else nullcontext():
        found = processes.find(home)
        processes.stop([process for process, part in found.items() if part == "supervisor"], STOP_SECONDS)
        processes.stop_parts(home)
        if (home.path / "run").exists():
            tidy(home)
    return bool(found)


def open_home(settings: Settings) -> Home:
    preflight.check_platform()
    home = Home(settings)
    home.create()
    (home.path / "run").mkdir(mode=0o700, exist_ok=True)
    return home


def control_lock(home: Home) -> FileLock:
    """Held to start or stop any part. Whoever holds it may take it again."""
    return FileLock(home.path / "run" / "control.lock", is_singleton=True)


def running_supervisor(home: Home) -> psutil.Process | None:
    with suppress(KeyError, psutil.NoSuchProcess):
        return psutil.Process(State.read(home).live_pids(home)["supervisor"])
    return None


def await_stop(home: Home) -> None:
    if State.read(home).stage == "Stopping" and (supervisor := running_supervisor(home)):
        processes.stop([supervisor], STOP_SECONDS)


def _refuse_other_settings(home: Home, supervisor: psutil.Process) -> None:
    in_use = supervisor.environ()
    defaults = {"neo4j_user": "neo4j", "neo4j_database": "neo4j", "api_host": "127.0.0.1"}
    with suppress(Unavailable):
        defaults["api_port"] = str(home.port("api"))
    for name, text in settings_as_text(home.settings).items():
        variable = f"FACEGRAPH_{name.upper()}"
        if name in (*REMEMBERED, "api_host", "api_port") and text != (in_use.get(variable) or defaults.get(name)):
            raise Conflict(
                f"The stack in {home.path} is running with another {variable}. "
                "To change it, run `facegraph down` and then `facegraph up`."
            )


def _prepare(home: Home, progress: Progress) -> None:
    preflight.check_one_store(home)
    preflight.check_broker(home)
    if not home.settings.neo4j_uri:
        find_java(home.settings)
        fetch_jars(home.settings, progress)


def _start_supervisor(home: Home) -> None:
    log_start = log_size(home, "supervisor")
    supervisor: subprocess.Popen[bytes] = processes.spawn(home, "supervisor", SUPERVISOR)
    # A caller that lives on would otherwise keep the stopped supervisor as a zombie.
    threading.Thread(target=supervisor.wait, daemon=True).start()
    while State.read(home).pids.get("supervisor") != supervisor.pid:
        if supervisor.returncode is not None and State.read(home).pids.get("supervisor") != supervisor.pid:
            said = last_words(home, "supervisor", log_start)
            raise Unavailable(f"The stack did not start: {said} (See {log_path(home, 'supervisor')}.)")
        time.sleep(0.05)


def await_ready(home: Home, progress: Progress) -> Status:
    earlier = State.read(home).crashes
    deadline = time.monotonic() + READY_SECONDS
    told = {"Starting"}
    while True:
        state = State.read(home)
        if state.stage == "Stopping" or not running_supervisor(home):
            failure = State.read(home).failure
            raise Unavailable(failure or "The stack was stopped while it was starting. Run `facegraph up` again.")
        for part, crashes in state.crashes.items():
            if crashes - earlier.get(part, 0) > CRASHES_TOLERATED:
                raise Unavailable(f"The {part} keeps failing: {last_words(home, part)} (See {log_path(home, part)}.)")
        problems = [state.stage]
        if state.stage:
            if state.stage not in told:
                told.add(state.stage)
                progress(state.stage, 0, 1)
        else:
            report = status(home.settings)
            if not report.problems:
                return report
            problems = report.problems
            _refuse_to_wait_for_outsiders(home, report)
        if state.stage == MIGRATING:  # an upgrade, with its backup, takes as long as the store is large
            deadline = time.monotonic() + READY_SECONDS
        if time.monotonic() > deadline:
            raise Unavailable(f"The stack is not ready after {READY_SECONDS} s: {problems[0]} (See {home.logs}.)")
        time.sleep(0.2)


def _refuse_to_wait_for_outsiders(home: Home, report: Status) -> None:
    """Nothing here can restart a service that is not ours."""
    if not report.health.broker:
        preflight.check_broker(home)
    if home.settings.neo4j_uri and not report.health.neo4j and not status(home.settings).health.neo4j:
        raise Unavailable(f"Neo4j at {home.neo4j_uri} does not answer. Start it, or correct FACEGRAPH_NEO4J_URI.")

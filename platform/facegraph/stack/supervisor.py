"""The process that starts a home's parts in order, restarts those that crash, and stops all when it is told to."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import structlog
from filelock import FileLock, Timeout

from facegraph.errors import FacegraphError, Unavailable
from facegraph.home import Home
from facegraph.private_files import read_json
from facegraph.settings import load_settings
from facegraph.stack import processes
from facegraph.stack.ballast import tend_ballast
from facegraph.stack.logs import NOTE, last_words, log_path, log_size, trim_logs
from facegraph.stack.neo4j_server import server_of
from facegraph.stack.ports import start_listener
from facegraph.stack.staging import store_lock, tidy
from facegraph.stack.state import BEATING, COMMANDS, MIGRATING, State

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
TICK_SECONDS = 0.2
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 15.0
ORPHAN_SECONDS = 2  # a dead worker's keeper gives up its lease, so that the job is taken up again at once
STEADY_SECONDS = 30  # a part that lasted this long is restarted at once

log = structlog.wrap_logger(
    structlog.PrintLogger(sys.stderr),
    processors=[
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.JSONRenderer(),
    ],
)


@dataclass
class Child:
    command: list[str]
    process: subprocess.Popen[bytes]
    started: float
    log_start: int
    pause: float = FIRST_PAUSE_SECONDS
    restart_at: float | None = None


class Supervisor:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.state = State(pids={"supervisor": os.getpid()})
        self.children: dict[str, Child] = {}
        self.ports = ExitStack()  # held to the end, so that a part that is restarted finds its port free

    def run(self) -> None:
        try:
            self._start_all()
            while True:
                for part in list(self.children):
                    self._tend(part)
                trim_logs(self.home)
                tend_ballast(self.home)
                time.sleep(TICK_SECONDS)
        except (FacegraphError, OSError) as error:
            self.state.failure = str(error)
            raise
        finally:
            _ignore_stop_signals()
            self._announce("Stopping")
            processes.stop_parts(self.home)
            self.ports.close()

    def _start_all(self) -> None:
        self._announce("Starting")
        processes.stop_parts(self.home)  # what a killed supervisor left behind
        tidy(self.home)
        compiler = processes.spawn(self.home, "compiler", processes.python_module("facegraph.stack.compiling"))
        if not self.home.settings.neo4j_uri:
            self._announce("Starting Neo4j")
            self._start_listener("neo4j", server_of(self.home).command)
        self._announce(MIGRATING)
        if (migration := self._start("migrate", _facegraph("migrate"))).process.wait():
            raise self._failure("migrate")
        if (said := last_words(self.home, "migrate", migration.log_start)).startswith(NOTE):
            self.state.notes.append(said.removeprefix(NOTE))
            log.warning(self.state.notes[-1])
        del self.children["migrate"], self.state.pids["migrate"]
        self.home.remember()
        if compiler.poll() is None:
            self._announce("Compiling the inner loops")
            compiler.wait()  # if it failed, a worker will meet the same fault and report it
        self._announce("Starting the workers and the API")
        for part in BEATING:
            self._start(part, _facegraph(*COMMANDS[part]))
        self._start_listener("api", lambda _: _facegraph(*COMMANDS["api"]))
        self.state.api_url = self.home.api_url
        self._announce("")
        log.info("Started", api_url=self.state.api_url, logs=str(self.home.logs))

    def _start_listener(self, part: str, command_for: Callable[[int], list[str]]) -> None:
        had = read_json(self.home.ports_file).get(part)
        port = start_listener(self.home, part, lambda port: self._start(part, command_for(port)).process, self.ports)
        if port is None:
            raise self._failure(part)
        if had and had != port:
            self.state.notes.append(f"The {part} port is now {port}, and no longer {had}. Update any saved URL.")
            log.warning(self.state.notes[-1])

    def _start(self, part: str, command: list[str]) -> Child:
        log_start = log_size(self.home, part)
        child = Child(command, processes.spawn(self.home, part, command), time.monotonic(), log_start)
        self.children[part] = child
        self.state.pids[part] = child.process.pid
        self._save()
        return child

    def _tend(self, part: str) -> None:
        child, now = self.children[part], time.monotonic()
        if child.restart_at is None and child.process.poll() is not None:
            if now - child.started > STEADY_SECONDS:
                child.pause = FIRST_PAUSE_SECONDS
            child.restart_at = now + child.pause
            self.state.crashes[part] = self.state.crashes.get(part, 0) + 1
            self._save()
            with suppress(OSError):
                log.warning("A part ended", part=part, code=child.process.returncode, restart_in=child.pause)
            processes.stop_part(self.home, part, ORPHAN_SECONDS)
        elif child.restart_at is not None and now >= child.restart_at:
            with suppress(Timeout), ExitStack() as held:
                if part == "neo4j":
                    # A command may have stopped it to replace its store, and have been killed since.
                    held.enter_context(store_lock(self.home).acquire(timeout=0))
                    tidy(self.home)
                self._start(part, child.command).pause = min(2 * child.pause, LONGEST_PAUSE_SECONDS)

    def _failure(self, part: str) -> Unavailable:
        said = last_words(self.home, part, self.children[part].log_start) or "It logged nothing."
        return Unavailable(f"The stack did not start, as {part} failed: {said} (See {log_path(self.home, part)}.)")

    def _announce(self, stage: str) -> None:
        self.state.stage = stage
        self._save()
        if stage:
            with suppress(OSError):
                log.info(stage)

    def _save(self) -> None:
        # On a full disk the parts still need their supervisor, and a deleted home is not made again.
        with suppress(OSError):
            if self.home.path.exists():
                self.state.write(self.home)


def _facegraph(*arguments: str) -> list[str]:
    return processes.python_module("facegraph", *arguments)


def _ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _stop(number: int, frame: object) -> None:
    _ignore_stop_signals()
    sys.exit(0)


def main() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    os.umask(0o077)
    home = Home(load_settings())
    try:
        with FileLock(home.path / "run" / "supervisor.lock", timeout=1):
            Supervisor(home).run()
    except Timeout:
        sys.exit(f"Error: The stack in {home.path} is already running. Run `facegraph down` first.")
    except (FacegraphError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

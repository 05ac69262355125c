"""What commands do to a stopped stack: run its private Neo4j by itself, run it for a while, or set its store aside."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from facegraph.errors import Conflict, Unavailable
from facegraph.home import Home
from facegraph.progress import Progress
from facegraph.settings import Settings
from facegraph.stack import processes
from facegraph.stack.control import await_stop, control_lock, down, open_home, running_supervisor, up
from facegraph.stack.jars import fetch_jars
from facegraph.stack.logs import last_words, log_path
from facegraph.stack.neo4j_server import server_of
from facegraph.stack.ports import start_listener
from facegraph.stack.staging import tidy
from facegraph.stack.state import state_file


@contextmanager
def neo4j_running(settings: Settings, progress: Progress, *, create: bool = False) -> Iterator[None]:
    """Does nothing if the stack is up, if Neo4j is an outside one, or if there is none and `create` is not given."""
    home = Home(settings)
    if not home.settings.neo4j_uri and (create or home.neo4j.exists()):
        with control_lock(open_home(settings)), ExitStack() as ports:
            await_stop(home)
            if not running_supervisor(home):
                try:
                    _start(home, progress, ports)
                    yield
                finally:
                    processes.stop_parts(home)
                return
    yield


@contextmanager
def stack_running(settings: Settings, progress: Progress) -> Iterator[None]:
    """Does nothing if the stack is up, or if Neo4j is an outside one, whose workers may be anywhere."""
    if not Home(settings).settings.neo4j_uri:
        with control_lock(home := open_home(settings)):
            await_stop(home)
            if not running_supervisor(home):
                up(settings, progress)
                try:
                    yield
                finally:
                    down(settings)
                return
    yield


def _start(home: Home, progress: Progress, ports: ExitStack) -> None:
    processes.stop_parts(home)
    tidy(home)
    fetch_jars(home.settings, progress)
    progress("Starting Neo4j", 0, 1)
    server = server_of(home)
    if not start_listener(home, "neo4j", lambda port: processes.spawn(home, "neo4j", server.command(port)), ports):
        raise Unavailable(f"Neo4j did not start: {last_words(home, 'neo4j')} (See {log_path(home, 'neo4j')}.)")


def set_aside(settings: Settings) -> list[Path]:
    """Empty a stopped home by renaming its graph and its vault. Gives their new paths. The ledger stays in place."""
    home = Home(settings)
    if home.settings.neo4j_uri:
        raise Conflict("An outside Neo4j cannot be set aside from here. Restore into an empty one, and a new vault.")
    with control_lock(open_home(settings)):
        if running_supervisor(home):
            raise Conflict(f"The stack in {home.path} is running. Nothing was changed. Run `facegraph down` first.")
        processes.stop_parts(home)
        tidy(home)
        state_file(home).unlink(missing_ok=True)  # it may tell of the old store's failure
        # The vault first: it may be a mount point, which cannot be renamed.
        folders = [folder for folder in (home.vault, home.neo4j) if folder.exists()]
        suffix = f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        return [folder.rename(folder.with_name(f"{folder.name}.{suffix}")) for folder in folders]

"""Builds a new store with Neo4j's bulk importer, and puts it in the place of a home's own.

The importer needs an empty database that no server has open. So it works beside the home's, which stays in service
until the new one is whole and indexed. Then the home's is closed to everyone, and what it holds is copied over.

1. The graph is written as CSV files, and imported into a new store beside the home's. The home serves as usual.

2. A second Neo4j indexes the new store, and takes over Bolt what CSV would not carry exactly: text with line breaks or
other control characters, empty lists, names with punctuation, rare types. `up` and `down` wait.

3. The home's Neo4j is restarted on a port that nobody else knows. All that it holds is copied over, your own nodes and
indexes too. The home answers 503, and refuses Bolt, for some tens of seconds.

4. One rename commits the new store, which takes the place of the old one. Neo4j's users and passwords stay. If the
stack was up, it then serves.
"""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

from facegraph.errors import Unavailable
from facegraph.home import Home
from facegraph.progress import Progress
from facegraph.services.core import Deps, open_deps
from facegraph.settings import Settings
from facegraph.stack import processes, staging
from facegraph.stack.control import await_ready, await_stop, control_lock, open_home, running_supervisor
from facegraph.stack.jars import fetch_jars
from facegraph.stack.logs import last_words, log_path, log_size
from facegraph.stack.neo4j_server import BRIEF_USE, Neo4jServer, memory_mb, server_of
from facegraph.stack.ports import start_listener
from facegraph.store.dump import copy_graph
from facegraph.store.durable import make_folder
from facegraph.store.graph import Graph
from facegraph.store.migrations import create_schema, schema_of
from facegraph.store.tables import OPTIONS, Tables

_LEAST_OFF_HEAP_MB = 2048


def why_not_bulk(settings: Settings, faces: int) -> str | None:
    """The reason, if the importer cannot load that many faces into this home, or would not be the quicker way."""
    if Home(settings).settings.neo4j_uri:
        return "Neo4j is an outside one"
    if faces < settings.bulk_faces:
        return f"there are fewer than {settings.bulk_faces:,} faces"
    return None


@contextmanager
def bulk_importer(settings: Settings, progress: Progress) -> Iterator[tuple[Deps, "BulkImporter"]]:
    """With the deps of the home's present store, which need not be set up. The stack is left up or down, as it was."""
    home = open_home(settings)
    progress("start the importer", 0, 1)
    with staging.building_lock(home):
        importer = None
        try:
            with ExitStack() as held:
                held.callback(staging.tidy, home)
                importer = BulkImporter(home, held, progress)
                yield importer.deps, importer
        except Exception:
            if importer and importer.interrupted_the_stack:
                with suppress(Unavailable):
                    await_ready(home, progress)
            raise
        finally:
            processes.stop_part(home, staging.JANITOR, 0)
    if importer.interrupted_the_stack:
        await_ready(home, progress)


class BulkImporter:
    def __init__(self, home: Home, held: ExitStack, progress: Progress) -> None:
        self.home, self.held, self.progress = home, held, progress
        self.interrupted_the_stack = False
        self.closed: Graph | None = None
        with control_lock(home):
            await_stop(home)
            if not (is_up := running_supervisor(home)):
                held.enter_context(control_lock(home))  # or `up` would stop the servers that are started here
                processes.stop_parts(home)
            staging.tidy(home)
            processes.spawn(home, staging.JANITOR, processes.python_module(staging.__name__))
        fetch_jars(home.settings, progress)
        self.server = server_of(home)
        self.deps = held.enter_context(closing(open_deps(home.settings, None if is_up else self._close().uri)))
        make_folder(folder := staging.staged_neo4j(home) / "tables")
        self.tables, self.vault = Tables(folder), staging.staged_vault(home)

    @contextmanager
    def new_store(self, check: Callable[[Graph], object] = lambda _: None) -> Iterator[Graph]:
        home = self.home
        self.held.enter_context(control_lock(home))
        server = replace(self.server, folder=staging.staged_neo4j(home))
        server.set_first_password(home.neo4j_password)
        self._import(server)
        self.progress("create indexes", 0, 1)
        new = self._serve(server, staging.NEW)
        self.tables.complete(new)
        self.tables.remove()
        create_schema(new, {})
        if not self.closed:
            with suppress(Unavailable):
                check(self.deps.graph)  # so that a home that has come into use is not interrupted for nothing
        self.progress("switch stores", 0, 1)
        check(old := self.closed or self._close())
        copy_graph(old, new)
        create_schema(new, schema_of(old))
        yield new
        self.progress("switch stores", 1, 2)
        servers = [process for process, part in processes.find(home).items() if part in (staging.NEW, staging.CLOSED)]
        processes.stop(servers, processes.NEO4J_GRACE_SECONDS)
        staging.commit(home)

    def _close(self) -> Graph:
        """The home's own graph, on a port that nobody else knows. Only a restart shuts out those who are connected."""
        self.held.enter_context(staging.store_lock(self.home))
        self.held.callback(staging.tidy, self.home)
        self.interrupted_the_stack = bool(running_supervisor(self.home))
        processes.stop_part(self.home, "neo4j", processes.NEO4J_GRACE_SECONDS)
        self.closed = self._serve(self.server, staging.CLOSED, BRIEF_USE)
        return self.closed

    def _serve(self, server: Neo4jServer, part: str, *flags: str) -> Graph:
        home, since = self.home, log_size(self.home, part)

        def start(port: int) -> subprocess.Popen[bytes]:
            return processes.spawn(home, part, server.command(port, *flags, private=True))

        if not (port := start_listener(home, part, start, self.held, private=True)):
            raise Unavailable(f"Neo4j did not start: {last_words(home, part, since)} (See {log_path(home, part)}.)")
        user = home.settings.neo4j_user if server is self.server else "neo4j"  # a new server has no other
        graph = Graph(f"bolt://127.0.0.1:{port}", user, home.neo4j_password, staging.DATABASE)
        return self.held.enter_context(closing(graph))

    def _import(self, server: Neo4jServer) -> None:
        """What the importer prints may quote a row, so it goes into the folder that is removed, and not into a log."""
        self.progress("bulk import", 0, 1)
        if not self.tables.files:
            return
        heap_mb, page_cache_mb = memory_mb(server.settings)
        memory = f"--max-off-heap-memory={max(page_cache_mb, _LEAST_OFF_HEAP_MB)}m"
        words = ["database", "import", "full", *OPTIONS, memory, *self.tables.files, "--", staging.DATABASE]
        arguments, said = self.tables.folder / "arguments", self.tables.folder / "said"
        arguments.write_text("\n".join(f'"{word}"' for word in words), "utf-8")
        command = server.admin_command(arguments, f"-Xmx{heap_mb}m")
        with said.open("wb") as errors:
            process = processes.spawn(
                self.home,
                staging.NEW,
                command,
                env=processes.environment(self.home, staging.NEW) | server.admin_environment,
                cwd=self.tables.folder,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
        if process.wait():
            raise Unavailable(
                f"Neo4j's importer stopped with the status {process.returncode}, and nothing was loaded. Try again, or "
                "set FACEGRAPH_BULK_FACES above the number of faces to do without it. "
                f"It said: {said.read_text('utf-8', 'replace').strip()[:1000] or 'nothing.'}"
            )

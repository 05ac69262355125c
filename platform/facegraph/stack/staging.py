"""Where a new store is built beside a home's own, and how it takes that one's place or is cleared away.

One rename commits it. `tidy` does the rest, and runs before every start of Neo4j, so a kill leaves the old store or
the new one. Run as a program, this module waits for the builder to end, and tidies up after it.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from facegraph.home import Home
from facegraph.settings import load_settings
from facegraph.stack import processes
from facegraph.store.durable import make_folder, sync_folder
from facegraph.store.vault import Vault

# The parts that a builder runs: on the new store, on the home's own while that is closed to others, and this module.
NEW, CLOSED, JANITOR = "importer", "closed_neo4j", "janitor"
DATABASE = "neo4j"


def building_lock(home: Home) -> FileLock:
    """Held for as long as a store is being built. Take it before the control lock, and that before `store_lock`."""
    return FileLock(home.path / "run" / "building.lock", is_singleton=True)


def store_lock(home: Home) -> FileLock:
    """While it is held, the supervisor does not start Neo4j."""
    return FileLock(home.path / "run" / "store.lock", is_singleton=True)


def staged_neo4j(home: Home) -> Path:
    """A Neo4j home. It and the staged vault lie on the file systems of what they join, so that they can be renamed."""
    return home.neo4j / "data" / "building"


def staged_vault(home: Home) -> Vault:
    return Vault(home.vault / "building")


def commit(home: Home) -> None:
    """Call it under `store_lock`, with no server on either store."""
    staged_neo4j(home).rename(_built(home))
    sync_folder(_built(home).parent)


def tidy(home: Home) -> None:
    """Put a committed store in place, and remove one that nobody else is building."""
    with store_lock(home):
        processes.stop_part(home, CLOSED, processes.NEO4J_GRACE_SECONDS)
        if _built(home).exists():
            _move_in(home)
        with suppress(Timeout), building_lock(home).acquire(timeout=0):
            processes.stop_part(home, NEW, 0)
            _remove(staged_neo4j(home))
            _remove(staged_vault(home).path)


def _built(home: Home) -> Path:
    return home.neo4j / "data" / "built"


def _move_in(home: Home) -> None:
    """Safe to repeat. Neo4j's users are in its `system` database, which stays."""
    staged, vault = staged_vault(home), Vault(home.vault)
    moves = [(staged.folder(uid).path, vault.folder(uid).path) for uid in staged.uids()]
    moves += [
        (_built(home) / "data" / kind / DATABASE, home.neo4j / "data" / kind / DATABASE)
        for kind in ("databases", "transactions")
    ]
    for source, target in moves:
        if source.exists():
            _remove(target)
            make_folder(target.parent)
            source.rename(target)
            sync_folder(target.parent)
    _remove(_built(home))
    sync_folder(_built(home).parent)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _tidy_after_the_builder(home: Home) -> None:
    with building_lock(home):
        tidy(home)


if __name__ == "__main__":
    _tidy_after_the_builder(Home(load_settings()))

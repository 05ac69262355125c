"""How a command reaches the store, and who it acts as."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from facegraph.progress import Progress

if TYPE_CHECKING:
    from facegraph.services.core import Deps
    from facegraph.store.importer import Importer


@contextmanager
def connect(*, verified: bool = True, log_level: int = logging.ERROR) -> Iterator["Deps"]:
    from facegraph.logs import configure_logs
    from facegraph.services.core import open_deps
    from facegraph.settings import load_settings
    from facegraph.store.migrations import verify

    configure_logs(log_level)
    with closing(open_deps(load_settings())) as deps:
        if verified:
            verify(deps.graph, deps.vault, deps.keys)
        yield deps


@contextmanager
def connect_up_or_down(progress: Progress, *, empty: bool = False) -> Iterator["Deps"]:
    """Starts the home's own Neo4j meanwhile, if the stack is down. An `empty` store need not be set up, or exist."""
    from facegraph.settings import load_settings
    from facegraph.stack.alone import neo4j_running

    with neo4j_running(load_settings(), progress, create=empty), connect(verified=not empty) as deps:
        yield deps


@contextmanager
def connect_to_importer(progress: Progress) -> Iterator[tuple["Deps", "Importer"]]:
    """The home's own store, up or down and set up or not, with the bulk importer that can replace it."""
    from facegraph.logs import configure_logs
    from facegraph.settings import load_settings
    from facegraph.stack.importer import bulk_importer

    configure_logs(logging.ERROR)
    with bulk_importer(load_settings(), progress) as found:
        yield found


def actor() -> str:
    """Who the audit log says ran the command."""
    import psutil

    return f"cli:{psutil.Process().username()}"


def every(_collection: str) -> bool:
    """A command sees all collections, as a token that is not limited does."""
    return True

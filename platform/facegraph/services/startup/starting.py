"""What must happen before a store is served."""

import time
from collections.abc import Callable

import structlog

from facegraph.errors import Unavailable
from facegraph.services import access
from facegraph.services.closing import replay_holds
from facegraph.services.core import Deps
from facegraph.services.erasure import replay_erasures
from facegraph.services.startup.upgrade import upgrade_collections
from facegraph.store.migrations import migrate, verify
from facegraph.store.startup import Stamp

_SECONDS_FOR_NEO4J = 120


def prepare_store(deps: Deps, before_upgrade: Callable[[Stamp], object] | None = None) -> None:
    migrate(deps.graph, deps.vault, deps.keys, before_upgrade)
    deps.broker.prepare()
    deps.ledger.begin()
    replay_ledger(deps)


def await_store(deps: Deps, *, replay: bool = True) -> None:
    """For a long-lived process, which may well start before Neo4j does."""
    deadline = time.monotonic() + _SECONDS_FOR_NEO4J
    while True:
        try:
            verify(deps.graph, deps.vault, deps.keys)
            if replay:
                replay_ledger(deps)
            return
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            structlog.get_logger().warning("waiting for the store", error=str(error))
            time.sleep(1)


def replay_ledger(deps: Deps, *, thorough: bool = False) -> None:
    """Finish what the ledger records. `thorough` is for a restored store, whose rows may be older than an entry's."""
    upgrade_collections(deps)  # first, since an erasure relies on what the upgrade adds
    if deps.ledger.path.exists():
        access.replay_revocations(deps)
        replay_holds(deps)
        replay_erasures(deps, thorough=thorough)

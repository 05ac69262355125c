"""The two ways into a collection: a write under its lock, and a read that never mixes two runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from facegraph import store
from facegraph.errors import NotFound, Unavailable
from facegraph.limits import MAX_ID_LENGTH
from facegraph.services.core.deps import Deps
from facegraph.store import Collection, Interrupted, Phase, Tx
from facegraph.values import is_unicode

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 8.0
_PAUSE_SECONDS = 0.05
_TRIES_FOR_QUIET = 3


def storable(text: str) -> bool:
    """Whether this could be an id or a name in the graph. Bolt cannot even send some strings."""
    return 0 < len(text) <= MAX_ID_LENGTH and is_unicode(text)


def get_collection(tx: Tx, name: str) -> Collection:
    return _found(name, store.core.find_collection(tx, name) if storable(name) else None)


def lock_collection(tx: Tx, name: str) -> Collection:
    return _found(name, store.core.lock_collection(tx, name) if storable(name) else None)


@contextmanager
def locked(deps: Deps, name: str, *, settled: bool = False) -> Iterator[tuple[Tx, Collection]]:
    """A write. One that depends on membership asks for `settled`, and so waits until no run is about to change it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        begun = False
        try:
            with deps.graph.write() as tx:
                collection = lock_collection(tx, name)
                if begun := not (settled and collection.phase.holds_membership):
                    yield tx, collection
                    return
        except Interrupted:
            # Among several that wait for one lock, Neo4j can see a deadlock where there is only a queue.
            if begun:
                raise
        else:
            _pause(name, deadline)


def stable_read(
    deps: Deps, name: str, read: Callable[[Tx, Collection], Answer], patience: float = PATIENCE_SECONDS
) -> Answer:
    """Call `read`, again if need be, until no run has published during it.

    It also starts again after a decision or an erasure, but only a few times, since those may never pause.
    """
    deadline = time.monotonic() + patience
    tries = 0
    while True:
        with deps.graph.read() as tx:
            before = get_collection(tx, name)
        if before.phase is not Phase.PUBLISHING:
            tries += 1
            try:
                with deps.graph.read() as tx:
                    answer = read(tx, before)
            except Interrupted:
                pass
            except Exception:
                if _undisturbed(deps, before, tries):
                    raise
            else:
                if _undisturbed(deps, before, tries):
                    return answer
        _pause(name, deadline)


def same_run(before: Collection, after: Collection) -> bool:
    """Whether membership is still of the run that it was of."""
    return after.phase is not Phase.PUBLISHING and (after.uid, after.epoch) == (before.uid, before.epoch)


def _undisturbed(deps: Deps, before: Collection, tries: int) -> bool:
    with deps.graph.read() as tx:
        after = get_collection(tx, before.name)
    return same_run(before, after) and (after.edits == before.edits or tries >= _TRIES_FOR_QUIET)


def _pause(name: str, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise Unavailable(f"A run is publishing the collection {name!r}. Try again shortly.")
    time.sleep(_PAUSE_SECONDS)


def _found(name: str, collection: Collection | None) -> Collection:
    if not collection or collection.erasing:
        raise NotFound(f"No collection is called {name!r}. `facegraph collections` or GET /collections lists them.")
    return collection

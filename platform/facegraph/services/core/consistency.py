"""The ways into a collection: a write under its lock, and a read that sees each large commit whole or not at all."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from facegraph import store
from facegraph.errors import Conflict, NotFound, Unavailable
from facegraph.limits import MAX_ID_LENGTH
from facegraph.services.core.deps import Deps
from facegraph.store import Collection, Interrupted, Phase, Tx
from facegraph.values import is_unicode

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 30.0
_PAUSE_SECONDS = 0.05
_GLANCE_SECONDS = 0.004
_LANDING_SECONDS = 1.0  # a commit that seems to take longer may have lost its writer
_TRIES_FOR_QUIET = 3
_SECONDS_FOR_QUIET = 0.5
_UNVEILED: ContextVar[str | None] = ContextVar("unveiled", default=None)


def storable(text: str) -> bool:
    """Whether this could be an id or a name in the graph. Bolt cannot even send some strings."""
    return 0 < len(text) <= MAX_ID_LENGTH and is_unicode(text)


def get_collection(tx: Tx, name: str) -> Collection:
    return _found(name, store.core.find_collection(tx, name) if storable(name) else None)


def lock_collection(tx: Tx, name: str) -> Collection:
    return _found(name, store.core.lock_collection(tx, name) if storable(name) else None)


@contextmanager
def locked(deps: Deps, name: str, *, settled: bool = False) -> Iterator[tuple[Tx, Collection]]:
    """A write. One that depends on membership asks for `settled`, and so waits while a run holds that."""
    with upkeep(deps, name, settled=settled) as (tx, collection):
        refuse_if_closed(collection)
        yield tx, collection


def refuse_if_closed(collection: Collection) -> None:
    if collection.closed_at:
        raise Conflict(f"The collection {collection.name!r} is closed, and so read-only. An admin can reopen it.")


def refuse_if_held(collection: Collection) -> None:
    if collection.legal_hold:
        raise Conflict(
            f"The collection {collection.name!r} is under legal hold, so nothing in it can be erased until an admin "
            f"releases that. The reason: {collection.legal_hold}",
            legal_hold=collection.legal_hold,
        )


@contextmanager
def unveiled(uid: str) -> Iterator[None]:
    """Let this thread, and no other, work on a collection that it is restoring."""
    before = _UNVEILED.set(uid)
    try:
        yield
    finally:
        _UNVEILED.reset(before)


@contextmanager
def upkeep(deps: Deps, name: str, *, settled: bool = False) -> Iterator[tuple[Tx, Collection]]:
    """As `locked`, for what a closed collection still allows: reads, erasure and what follows from it, upgrades."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with under_lock(deps, lambda tx: lock_collection(tx, name)) as (tx, collection):
            if not (settled and collection.holds_membership):
                yield tx, collection
                return
        _pause(name, deadline)


@contextmanager
def under_lock(deps: Deps, take: Callable[[Tx], Answer]) -> Iterator[tuple[Tx, Answer]]:
    """A write that begins by taking one node's lock."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        begun = False
        try:
            with deps.graph.write() as tx:
                held, begun = take(tx), True
                yield tx, held
                return
        except Interrupted:
            # Among several that wait for one lock, Neo4j can see a deadlock where there is only a queue.
            if begun or time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE_SECONDS)


def land_whole(deps: Deps, tx: Tx, collection: Collection) -> None:
    """Keep `stable_read` from seeing part of this locked transaction, which Neo4j applies a record at a time."""

    def begin() -> None:
        with deps.graph.write() as own:
            number = store.core.begin_landing(own, collection.name)
        tx.after_commit(lambda: _end_landing(deps, collection.name, number))

    tx.before_commit(begin)


def stable_read(deps: Deps, name: str, read: Callable[[Tx, Collection], Answer]) -> Answer:
    """Call `read`, again if need be, until no batch of a run or an erasure has landed during it.

    One that is too long to fit between two batches takes the lock, so that they wait for it instead. It also starts
    again after a decision, but only a few times, since those may never pause.
    """
    started = time.monotonic()
    for tries in range(1, _TRIES_FOR_QUIET + 1):
        with deps.graph.read() as tx:
            landed, before = _between_commits(deps, tx, name)
            outcome = _attempt(read, tx, before)
        last = tries == _TRIES_FOR_QUIET or (tries > 1 and time.monotonic() - started > _SECONDS_FOR_QUIET)
        with deps.graph.read() as tx:
            begun, _, after = store.core.reading_point(tx, name)
        after = _found(name, after)
        if outcome and (begun, after.uid) == (landed, before.uid) and (last or after.edits == before.edits):
            return outcome()
        if last:
            break
    while True:
        with upkeep(deps, name) as (_, collection), deps.graph.read() as tx:
            if not collection.publishing:
                return read(tx, collection)
        _pause(name, started + PATIENCE_SECONDS)


def stable_reads(
    deps: Deps, names: Sequence[str], read: Callable[[Tx, Sequence[str]], Mapping[str, Answer]]
) -> dict[str, Answer]:
    """A `stable_read` of each collection. `read` gets all at once, and then alone each that was disturbed."""
    answers: dict[str, Answer] = {}
    with suppress(Interrupted), deps.graph.read() as tx:
        before = dict(store.core.resting_points(tx, names))
        found = read(tx, list(before))
        after = store.core.resting_points(tx, names)
        answers = {name: found[name] for name, point in after if point == before.get(name)}
    for name in set(names).difference(answers):
        answers |= stable_read(deps, name, lambda tx, collection: read(tx, [collection.name]))
    return answers


def read_one_run(deps: Deps, name: str, read: Callable[[Tx, Collection], Answer], patience: float) -> Answer:
    """For a long read of a whole collection: it waits for a publish to end, and starts again if one begins."""
    deadline, tries = time.monotonic() + patience, 0
    while True:
        with deps.graph.read() as tx:
            before = get_collection(tx, name)
            outcome = None if before.phase is Phase.PUBLISHING else _attempt(read, tx, before)
        if outcome:
            tries += 1
            with deps.graph.read() as tx:
                after = get_collection(tx, name)
            if same_run(before, after) and (after.edits == before.edits or tries >= _TRIES_FOR_QUIET):
                return outcome()
        _pause(name, deadline)


def same_run(before: Collection, after: Collection) -> bool:
    """Whether membership is still of the run that it was of."""
    return after.phase is not Phase.PUBLISHING and (after.uid, after.epoch) == (before.uid, before.epoch)


def _attempt(read: Callable[[Tx, Collection], Answer], tx: Tx, collection: Collection) -> Callable[[], Answer] | None:
    """A function that gives the answer or raises the error, since either counts only if the read was undisturbed."""
    try:
        answer = read(tx, collection)
    except Interrupted:
        return None
    except Exception as error:

        def fail(error: Exception = error) -> Answer:
            raise error

        return fail
    return lambda: answer


def _between_commits(deps: Deps, tx: Tx, name: str) -> tuple[int, Collection]:
    """Wait until none is landing. Gives how many have, and the collection."""
    seen, since, deadline = 0, 0.0, time.monotonic() + PATIENCE_SECONDS
    while True:
        begun, ended, found = store.core.reading_point(tx, name) if storable(name) else (0, 0, None)
        collection = _found(name, found)
        if collection.publishing:
            _pause(name, deadline)
        elif begun == ended:
            return begun, collection
        elif begun != seen:
            seen, since = begun, time.monotonic()
        elif time.monotonic() - since < _LANDING_SECONDS:
            time.sleep(_GLANCE_SECONDS)
        else:
            with upkeep(deps, name):  # which is free only once that commit is over
                _end_landing(deps, name, begun)


def _end_landing(deps: Deps, name: str, number: int) -> None:
    with suppress(Interrupted), deps.graph.write() as tx:
        store.core.end_landing(tx, name, number)


def _pause(name: str, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise Unavailable(f"A run is publishing the collection {name!r}. Try again shortly.")
    time.sleep(_PAUSE_SECONDS)


def _found(name: str, collection: Collection | None) -> Collection:
    if not collection or (collection.erasing and collection.uid != _UNVEILED.get()):
        raise NotFound(f"No collection is called {name!r}. `facegraph collections` or GET /collections lists them.")
    return collection

"""Erases whatever the ledger records and the store still has: after a crash, or in a restored backup."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial

from facegraph import store
from facegraph.errors import NotFound
from facegraph.identities.lineage import Status
from facegraph.services.core import Deps, audit_read, list_collections
from facegraph.services.erasure.ledger_keys import Erased
from facegraph.services.erasure.requests import Subject, erase_collection, erase_rows, left_to_workers, rows_of
from facegraph.store import Collection
from facegraph.store.collection import ROWS_A_READ
from facegraph.store.nodes import UNDESCRIBED
from facegraph.values import chunks

ACTOR = "ledger"


def replay_erasures(deps: Deps, *, thorough: bool) -> None:
    """An entry's row finds a face quickly, but only hashing every id finds one that has been imported twice."""
    collections = list_collections(deps)
    for collection in collections if thorough else _in_arrears(deps, collections):
        # Another process that is starting may have erased it first. Only a restore fails with an erasure.
        with suppress(NotFound), nullcontext() if thorough else left_to_workers(collection.name):
            replay_in(deps, collection, thorough)


def _in_arrears(deps: Deps, collections: list[Collection]) -> list[Collection]:
    """Those that may have something to erase. It asks of many at once, so that a start takes no longer for them."""
    rows = [(one.name, row) for one in collections for row in _recorded_rows(Erased(deps, one.name), one)]
    with deps.graph.read() as tx:
        found = {name for some in chunks(rows, ROWS_A_READ) for name in store.startup.having_rows(tx, some)}
    return [one for one in collections if one.name in found or deps.ledger.has_collection(one.uid)]


def _recorded_rows(erased: Erased, collection: Collection) -> list[int]:
    return [entry["row"] for entry in erased.faces.values() if entry["store"] == collection.uid]


def replay_in(deps: Deps, collection: Collection, thorough: bool) -> None:
    name = collection.name
    if deps.ledger.has_collection(collection.uid):
        erase_collection(deps, name, actor=ACTOR)
        return
    erased = Erased(deps, name)
    if times := dict(_erased_rows(deps, collection, erased, thorough)):
        erase_rows(deps, name, lambda *_: list(times), actor=ACTOR, recorded=True)
        # A restore loses the first erasure's own event, and someone may have to show when a request was honoured.
        audit_read(deps, ACTOR, "ledger.replay", name, faces_by_time=Counter(times.values()))
    if thorough:
        _forget_names_and_media(deps, name, erased)


def _erased_rows(deps: Deps, collection: Collection, erased: Erased, thorough: bool) -> Iterator[tuple[int, str]]:
    """Each with the time of its erasure."""
    rows = _recorded_rows(erased, collection)
    for chunk in chunks(range(collection.rows) if thorough and erased.faces else rows, ROWS_A_READ):
        with deps.graph.read() as tx:
            found = store.erasure.ids_of_rows(tx, collection.name, chunk)
        yield from ((row, entry.get("at", "unknown")) for row, id_ in found for entry in erased.find(erased.faces, id_))


def _forget_names_and_media(deps: Deps, name: str, erased: Erased) -> None:
    """An erased identity may have had other faces when the backup was taken. They stay, but its name goes."""
    with deps.graph.write() as tx:
        kept = [status for status in Status if status is not Status.ERASED]
        for id_ in store.erasure.described_identities(tx, name, kept) if erased.identities else ():
            if erased.find(erased.identities, id_):
                store.core.edit_identity(tx, name, id_, UNDESCRIBED)
        media = store.erasure.media_ids(tx, name) if erased.media else []
    for id_ in filter(erased.has_media, media):
        erase_rows(deps, name, partial(rows_of, subject=Subject("media", id_)), actor=ACTOR, recorded=True, media=id_)

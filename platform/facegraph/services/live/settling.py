"""The quick worker's task: place a collection's waiting faces, then bring stale scores and the index up to date."""

import secrets
import time
from contextlib import suppress

from facegraph.broker import QUICK, SETTLE
from facegraph.errors import NotFound, Unavailable
from facegraph.services.core import Deps, read_collection, upkeep
from facegraph.services.live.assignment import assign_waiting
from facegraph.services.scores import load_index, rescore_stale
from facegraph.store.core import update_collection

_TURN_SECONDS = 2
_MOST_UNFOLDED = 4000


def settle(deps: Deps, name: str) -> None:
    """After a short turn it queues itself again, so that one busy collection does not hold up the others."""
    deadline = time.monotonic() + _TURN_SECONDS
    with suppress(NotFound):
        while assign_waiting(deps, name) or rescore_stale(deps, name):
            if time.monotonic() > deadline:
                deps.broker.send(SETTLE, name, QUICK)
                break
        _fold_in(deps, name)


def _fold_in(deps: Deps, name: str) -> None:
    """Rows past the index are scanned exactly by every search."""
    collection = read_collection(deps, name)
    folder = deps.folder(collection)
    index = load_index(folder, collection.index)
    if not index or collection.rows - index.size < _MOST_UNFOLDED:
        return
    with suppress(Unavailable), folder.lock(0):
        bundle = f"fold.{secrets.token_hex(8)}.index"
        folder.save(bundle, index.extended(folder.vectors(collection.rows)).arrays())
        with upkeep(deps, name) as (tx, now):
            if now.index == collection.index:
                update_collection(tx, now, index=bundle)

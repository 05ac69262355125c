"""Legal holds. Each is in the ledger too, or retention would start again in a restore of an older backup."""

from contextlib import suppress

from facegraph.errors import InvalidInput, NotFound
from facegraph.limits import MAX_REASON_LENGTH
from facegraph.services.core import Deps, audit, get_collection, list_collections, upkeep
from facegraph.services.erasure import copy_before_replying
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.ledger import Entry
from facegraph.values import is_unicode

_KIND = "hold"


def place_hold(deps: Deps, name: str, reason: str, *, actor: str) -> Collection:
    """A second reason replaces the first."""
    if not (0 < len(reason := reason.strip()) <= MAX_REASON_LENGTH and is_unicode(reason)):
        raise InvalidInput(f"A legal hold needs a reason, of up to {MAX_REASON_LENGTH} characters.")
    with upkeep(deps, name) as (tx, collection):
        deps.ledger.append([_entry(deps, collection)])
        held = _set(deps, tx, collection, reason, actor)
    copy_before_replying(deps)
    return held


def release_hold(deps: Deps, name: str, *, actor: str) -> Collection:
    with upkeep(deps, name) as (tx, collection):
        if not collection.legal_hold:
            return collection
        deps.ledger.append([{**_entry(deps, collection), "lifted": True}])
        return _set(deps, tx, collection, None, actor)


def replay_holds(deps: Deps) -> None:
    for known in list_collections(deps) if deps.ledger.entries(_KIND) else ():
        if not known.legal_hold and _recorded(deps, known):
            with suppress(NotFound), upkeep(deps, known.name) as (tx, collection):
                if not collection.legal_hold and (entry := _recorded(deps, collection)):
                    reason = f"The ledger has a hold of {entry['at']}, whose reason the restored backup lacks."
                    _set(deps, tx, collection, reason, "ledger")


def _entry(deps: Deps, collection: Collection) -> Entry:
    return Entry(kind=_KIND, key=deps.ledger.collection_key(collection.uid))


def _recorded(deps: Deps, collection: Collection) -> Entry | None:
    return deps.ledger.entries(_KIND).get(_entry(deps, collection)["key"])


def _set(deps: Deps, tx: Tx, collection: Collection, reason: str | None, actor: str) -> Collection:
    update_collection(tx, collection, legal_hold=reason, version=collection.version + 1)
    action = "collection.hold" if reason else "collection.release"
    audit(deps, tx, actor, action, collection.name, reason=reason or collection.legal_hold)
    return get_collection(tx, collection.name)

"""Lists a collection's active identities, a page at a time."""

from collections.abc import Mapping, Sequence
from typing import cast

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.metrics import MEASURES
from facegraph.services.browse.metadata import identities_having
from facegraph.services.browse.reading import describe_identities
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    as_published,
    audit_read,
    identities_named,
    stable_read,
    storable,
)
from facegraph.store import Identity, Tx
from facegraph.store.core import Key
from facegraph.store.identity_order import Order, ensure_index, sorted_identities

SORTS = ("size", "name", *MEASURES)

# So few that sorting them all beats walking another property's index in search of them.
_FEW = 500


def list_identities(
    deps: Deps,
    name: str,
    *,
    sort: str = "-quality",
    min_size: int = 1,
    named: str | None = None,
    name_contains: str | None = None,
    metadata: Mapping[str, Sequence[str]] | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """`sort` is one of SORTS, with a minus for descending. Identities that lack the value come last either way."""
    order = Order(sort.removeprefix("-"), sort.startswith("-"))
    if order.key not in SORTS:
        raise InvalidInput(
            f"Identities cannot be sorted by {sort!r}. Choose from, with or without -: {', '.join(SORTS)}."
        )
    if not all(storable(text) for text in (named, name_contains) if text):
        raise InvalidInput("That is too long for a name, or is not valid text.")
    cursors = Cursors(deps, "identities", name, sort, min_size, named, name_contains, *(metadata or {}).items())
    after = cursors.read(cursor, cast(Key | None, None))
    after = after and (after[0], after[1])

    def read(tx: Tx) -> list[Identity]:
        picked = []
        if named or name_contains:
            picked.append(set(identities_named(tx, name, order.key, min_size, named, name_contains)))
        if metadata:
            having = list(identities_having(tx, name, metadata))
            picked.append(set(store.browse.identity_keys(tx, name, having, order.key, min_size)))
        if picked:
            return _among(tx, name, list(set.intersection(*picked)), order, after, limit + 1)
        if min_size > 1 and order.key != "size":
            large = store.core.large_identity_keys(tx, name, order.key, min_size, _FEW + 1)
            if len(large) <= _FEW:
                return _among(tx, name, large, order, after, limit + 1)
        ensure_index(deps.graph, order)
        last_lacking = after[1] if after and after[0] is None else ""
        found = [] if last_lacking else sorted_identities(tx, name, order, after, min_size, limit + 1)
        if not (room := limit + 1 - len(found)):
            return found
        if order.key == "name":
            return found + store.browse.unnamed_identities(tx, name, last_lacking, min_size, room)
        return found + store.browse.unscored_identities(tx, name, order.key, last_lacking, min_size, room)

    found, collection = stable_read(deps, name, lambda tx, c: (describe_identities(tx, name, read(tx)), c))
    audit_read(
        deps, actor, "identities.list", name, sort=sort, min_size=min_size, name=named, name_contains=name_contains
    )
    page = cursors.page(found, limit, lambda item: [item[order.key], item["id"]])
    return as_published(page, collection)


def _among(
    tx: Tx, collection: str, positions: list[Key], order: Order, after: Key | None, limit: int
) -> list[Identity]:
    """The same order as along an index, for identities that another index has picked out."""
    valued = sorted((at for at in positions if at[0] is not None), reverse=order.descending)
    lacking = sorted(at[1] for at in positions if at[0] is None)
    if after and after[0] is None:
        valued, lacking = [], [id_ for id_ in lacking if id_ > after[1]]
    elif after:
        valued = [at for at in valued if (at < after if order.descending else at > after)]
    return store.core.identities_by_ids(tx, collection, [*(at[1] for at in valued), *lacking][:limit])

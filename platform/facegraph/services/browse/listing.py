"""Lists and counts a collection's active identities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.metrics import LEAST_JUDGED, MEASURES, is_judged
from facegraph.services.browse.metadata import identities_having
from facegraph.services.browse.names import folded, identities_called, identities_holding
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
from facegraph.store import Collection, Identity, Tx
from facegraph.store.core import Key
from facegraph.store.identity_order import Order, ensure_index, sorted_identities

SORTS = ("size", "name", *MEASURES)

# So few that sorting them all beats walking another property's index in search of them.
_FEW = 500
_WORST_FIRST = Order("quality", descending=False)


@dataclass(frozen=True)
class _Filters:
    min_size: int = 1
    named: str | None = None  # exactly
    name_contains: str | None = None
    called: str | None = None  # as `name_contains`, or the start of an id
    metadata: Mapping[str, Sequence[str]] | None = None

    def __post_init__(self) -> None:
        if not all(storable(text) for text in (self.named, self.name_contains, self.called) if text):
            raise InvalidInput("That is too long for a name, or is not valid text.")

    def pick(self, tx: Tx, collection: Collection, key: str) -> list[Key] | None:
        """None if only the size is asked about."""
        name, picked = collection.name, []
        if self.named:
            picked.append({id_ for _, id_ in identities_named(tx, name, key, self.min_size, self.named)})
        if self.name_contains:
            picked.append(identities_holding(tx, collection, self.name_contains))
        if self.called:
            picked.append(identities_called(tx, collection, self.called))
        if self.metadata:
            picked.append(identities_having(tx, name, self.metadata))
        if not picked:
            return None
        return store.browse.identity_keys(tx, name, list(set.intersection(*picked)), key, self.min_size)


def list_identities(
    deps: Deps,
    name: str,
    *,
    sort: str = "-quality",
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
    **wanted: Any,
) -> Page:
    """`sort` is one of SORTS, with a minus for descending, and `wanted` has the fields of _Filters.

    Identities that lack the value come last either way, and so do those whose quality is not judged.
    """
    order, filters = Order(sort.removeprefix("-"), sort.startswith("-")), _Filters(**wanted)
    if order.key not in SORTS:
        raise InvalidInput(
            f"Identities cannot be sorted by {sort!r}. Choose from, with or without -: {', '.join(SORTS)}."
        )
    cursors, min_size = Cursors(deps, "identities", name, sort, filters), filters.min_size
    after = cursors.read(cursor, cast(Key | None, None))
    last_lacking = after[1] if after and after[0] is None else ""

    def read(tx: Tx, collection: Collection) -> list[Identity]:
        if (picked := filters.pick(tx, collection, order.key)) is not None:
            return _among(tx, name, picked, order, after, limit + 1)
        if min_size > 1 and order.key != "size":
            large = store.core.large_identity_keys(tx, name, order.key, min_size, _FEW + 1)
            if len(large) <= _FEW:
                return _among(tx, name, large, order, after, limit + 1)
        ensure_index(deps.graph, order)
        found = [] if last_lacking else _valued(tx, name, order, after, min_size, limit + 1)
        if not (room := limit + 1 - len(found)):
            return found
        if order.key == "name":
            return found + store.browse.unnamed_identities(tx, name, last_lacking, min_size, room)
        return found + store.browse.unscored_identities(tx, name, order.key, last_lacking, min_size, room)

    found, collection = stable_read(deps, name, lambda tx, c: (describe_identities(tx, name, read(tx, c)), c))
    texts = {"name": filters.named, "name_contains": filters.name_contains or filters.called}
    audit_read(deps, actor, "identities.list", name, sort=sort, min_size=min_size, **texts)
    page = cursors.page(found, limit, lambda item: [item[order.key], item["id"]])
    return as_published(page, collection)


def count_identities(deps: Deps, name: str, **wanted: Any) -> int:
    """How many `list_identities` would give."""
    filters = _Filters(**wanted)

    def read(tx: Tx, collection: Collection) -> int:
        if (picked := filters.pick(tx, collection, "size")) is not None:
            return len(picked)
        return store.browse.count_by_size(tx, name, [(filters.min_size, collection.faces + 1)])[0]

    return stable_read(deps, name, read)


def _valued(tx: Tx, name: str, order: Order, after: Key | None, min_size: int, limit: int) -> list[Identity]:
    """The next of those that have the value."""
    if order.key == "name":  # an index has the order of code points: Adam, Zack, bob, Émile
        return _among(tx, name, store.core.named_identity_keys(tx, name, min_size=min_size), order, after, limit)
    if order != _WORST_FIRST:
        return sorted_identities(tx, name, order, after, min_size, limit)
    found: list[Identity] = []
    if after is None or is_judged(cast(float, after[0])):
        found, after = sorted_identities(tx, name, order, after or (LEAST_JUDGED, ""), min_size, limit), None
    rest = sorted_identities(tx, name, order, after, min_size, limit - len(found))
    return found + [one for one in rest if not is_judged(one.measures["quality"])]


def _among(
    tx: Tx, collection: str, positions: list[Key], order: Order, after: Key | None, limit: int
) -> list[Identity]:
    """A page of identities that another index has picked out."""

    def rank(at: Key) -> tuple[object, ...]:
        if isinstance(at[0], str):
            return folded(at[0]), *at
        return order == _WORST_FIRST and not is_judged(at[0]), *at

    valued = sorted(((rank(at), at[1]) for at in positions if at[0] is not None), reverse=order.descending)
    lacking = sorted(at[1] for at in positions if at[0] is None)
    if after and after[0] is None:
        valued, lacking = [], [id_ for id_ in lacking if id_ > after[1]]
    elif after:
        last = rank(after)
        valued = [at for at in valued if (at[0] < last if order.descending else at[0] > last)]
    return store.core.identities_by_ids(tx, collection, [*(at[1] for at in valued), *lacking][:limit])

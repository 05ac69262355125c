"""Lists a collection's active identities, a page at a time."""

from typing import Any

from facegraph.errors import InvalidInput
from facegraph.metrics import MEASURES
from facegraph.services.consistency import stable_read, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.identity_reads import describe_identity
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.services.references import name_pattern, name_range
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.identity_order import Order, ensure_index, sorted_identities

SORTS = ("size", "name", *MEASURES)

# So few that sorting them all beats walking another property's index in search of them.
_FEW = 500

Position = list[Any]  # the value, or None where it is lacking, and the id


def list_identities(
    deps: Deps,
    name: str,
    *,
    sort: str = "-quality",
    min_size: int = 1,
    named: str | None = None,
    name_contains: str | None = None,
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
    cursors = Cursors(deps, "identities", name, sort, min_size, named, name_contains)
    after = cursors.read(cursor)
    common = {"collection": name, "key": order.key, "min_size": min_size}

    def read(tx: Tx, collection: Collection) -> list[dict[str, Any]]:
        if named or name_contains:
            pattern = f"(?s).*{name_pattern(name_contains)}.*" if name_contains else None
            names = {**name_range(named), "pattern": pattern}
            return _among(tx, name, tx.value("named_identity_keys", **names, **common), order, after, limit + 1)
        if min_size > 1 and order.key != "size":
            large = tx.value("large_identity_keys", limit=_FEW + 1, **common)
            if len(large) <= _FEW:
                return _among(tx, name, large, order, after, limit + 1)
        ensure_index(deps.graph, order)
        past_the_values = after is not None and after[0] is None
        found = [] if past_the_values else sorted_identities(tx, name, order, after, min_size, limit + 1)
        if room := limit + 1 - len(found):
            lacking = "unnamed_identities" if order.key == "name" else "unscored_identities"
            found += tx.column(lacking, after=after[1] if past_the_values else "", limit=room, **common)
        return found

    found = [describe_identity(identity) for identity in stable_read(deps, name, read)]
    audit_read(
        deps, actor, "identities.list", name, sort=sort, min_size=min_size, name=named, name_contains=name_contains
    )
    return cursors.page(found, limit, lambda identity: [identity[order.key], identity["id"]])


def _among(
    tx: Tx, collection: str, positions: list[Position], order: Order, after: Position | None, limit: int
) -> list[dict[str, Any]]:
    """The same order as along an index, for identities that another index has picked out."""
    valued = sorted((at for at in positions if at[0] is not None), reverse=order.descending)
    lacking = sorted(at[1] for at in positions if at[0] is None)
    if after and after[0] is None:
        valued, lacking = [], [id_ for id_ in lacking if id_ > after[1]]
    elif after:
        valued = [at for at in valued if (at < after if order.descending else at > after)]
    return tx.column("whole_identities", collection=collection, ids=[*(at[1] for at in valued), *lacking][:limit])

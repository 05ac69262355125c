"""Lists the links that a caller may know of."""

import math

from facegraph import store
from facegraph.errors import InvalidInput, NotFound
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    Visible,
    audit_read,
    get_collection,
    heir_of,
    storable,
)
from facegraph.store import Tx
from facegraph.store.links import Link, LinkStatus
from facegraph.values import Document

_FACES_SHOWN = 3


def list_links(
    deps: Deps,
    visible: Visible,
    *,
    status: str | None = None,
    collection: str | None = None,
    identity: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """Suggestions, the likeliest first, and then the confirmed and the rejected. A merged `identity` means its heir."""
    if identity and not collection:
        raise InvalidInput("Give the `collection` that holds the identity too.")
    statuses = [LinkStatus(status)] if status else list(LinkStatus)
    cursors = Cursors(deps, "links", status, collection, identity)
    turn, last_rank, last_id = cursors.read(cursor, (0, math.inf, ""))

    def place(link: Link) -> tuple[int, float, str]:
        return -statuses.index(link.status), link.rank, link.id

    with deps.graph.read() as tx:
        among = _open_to(tx, visible)
        home = get_collection(tx, collection) if collection else None
        if home and identity:
            ids = store.links.links_of_identity(tx, home.name, heir_of(tx, home, identity))
        else:
            ids = []
            for number in range(-turn, len(statuses)):
                rank, last = (last_rank, last_id) if number == -turn else (math.inf, "")
                names, room = among[statuses[number]], limit + 1 - len(ids)
                ids += store.links.link_page(tx, statuses[number], rank, last, names, collection, room)
        found = [link for link in _shown(tx, ids, among) if link.status in statuses]
    found = sorted((link for link in found if place(link) < (turn, last_rank, last_id)), key=place, reverse=True)
    audit_read(deps, actor, "links.list", collection, identity=identity, links=[link.id for link in found[:limit]])
    return cursors.page(list(map(describe_link, found[: limit + 1])), limit, lambda _: place(found[limit - 1]))


def get_link(deps: Deps, link_id: str, visible: Visible, *, actor: str) -> Document:
    with deps.graph.read() as tx:
        link = find_link(tx, link_id, visible)
    audit_read(deps, actor, "link.view", link=link_id)
    return describe_link(link)


def find_link(tx: Tx, link_id: str, visible: Visible) -> Link:
    """One that the caller may not see is refused in the same words as one that does not exist."""
    for link in _shown(tx, [link_id] * storable(link_id), _open_to(tx, visible)):
        return link
    raise NotFound(
        f"No link has the id {link_id!r:.40}. A suggestion can be withdrawn, and an erasure takes its links."
    )


def links_of(tx: Tx, name: str, identity: str, visible: Visible) -> list[Link]:
    ids = store.links.links_of_identity(tx, name, identity)
    return _shown(tx, ids, _open_to(tx, visible)) if ids else []


def linked_to(tx: Tx, name: str, identity: str, visible: Visible) -> list[Document]:
    """The `collection` and `identity` of all that visible, confirmed links lead to, the nearest first."""
    reached = [(name, identity)]
    for home, id_ in reached:
        confirmed = [link for link in links_of(tx, home, id_, visible) if link.status is LinkStatus.CONFIRMED]
        ends = {(side.collection, side.identity) for link in confirmed for side in link.sides}
        reached += sorted(ends.difference(reached))
    return [{"collection": home, "identity": id_} for home, id_ in reached[1:]]


def describe_link(link: Link) -> Document:
    first, second = (side.model_dump() for side in link.sides)
    return link.model_dump(exclude={"rank", "sides"}) | {"first": first, "second": second}


def _open_to(tx: Tx, visible: Visible) -> dict[LinkStatus, list[str]]:
    """The collections in which links of each status are shown."""
    known = [one for one in store.core.all_collections(tx) if visible(one.name) and not one.erasing]
    return {
        status: [one.name for one in known if one.suggest_links or status is not LinkStatus.SUGGESTED]
        for status in LinkStatus
    }


def _shown(tx: Tx, ids: list[str], among: dict[LinkStatus, list[str]]) -> list[Link]:
    found = store.links.describe_links(tx, ids, _FACES_SHOWN) if ids else []
    return [link for link in found if sum(side.collection in among[link.status] for side in link.sides) == 2]

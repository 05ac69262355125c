"""Records what a person says of two identities in different collections, and takes it back."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, Unavailable
from facegraph.services.core import (
    Deps,
    Visible,
    audit_each,
    lock_collection,
    refuse_if_closed,
    upkeep,
    writable_identity,
)
from facegraph.services.links.reading import describe_link, find_link, links_of
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.links import End, Link, LinkStatus
from facegraph.values import Document

_FACES_FOLLOWED = 200


def new_link_id() -> str:
    return f"l{secrets.token_hex(8)}"


@contextmanager
def both_locked(deps: Deps, names: Sequence[str], *, suggesting: bool = False) -> Iterator[tuple[Tx, list[Collection]]]:
    """In the order of their names, as all take them. A closed collection is still compared with others."""
    first, second = sorted(names)
    with upkeep(deps, first, settled=True) as (tx, collection):
        if (other := lock_collection(tx, second)).publishing:
            raise Unavailable(f"A run is publishing the collection {second!r}. Try again shortly.")
        for one in () if suggesting else (collection, other):
            refuse_if_closed(one)
        for one in (one for one in (collection, other) if not one.has_links):
            update_collection(tx, one, has_links=True)
        yield tx, [collection, other]


def make_link(
    deps: Deps, first: Document, second: Document, visible: Visible, *, status: str = "confirmed", actor: str
) -> Document:
    """Each side has a `collection` and an `identity`. If the two have a link already, this judges that one."""
    ids = {side["collection"]: side["identity"] for side in (first, second)}
    if len(ids) < 2:
        raise InvalidInput("A link joins identities of two collections. Within one, merge them.")
    deps.require_space()
    with both_locked(deps, list(ids)) as (tx, collections):
        ends = [_end(tx, one, ids[one.name]) for one in collections]
        known = links_of(tx, first["collection"], first["identity"], visible)
        link_id = next((link.id for link in known if {s.collection: s.identity for s in link.sides} == ids), None)
        if link_id is None:
            link_id = new_link_id()
            store.links.create_links(tx, [({"id": link_id, "status": status, "_rank": 1.0}, ends)])
        return _judge(deps, tx, collections, find_link(tx, link_id, visible), LinkStatus(status), visible, actor)


def judge_link(deps: Deps, link_id: str, status: str, visible: Visible, *, actor: str) -> Document:
    deps.require_space()
    with _link_locked(deps, link_id, visible) as (tx, collections, link):
        return _judge(deps, tx, collections, link, LinkStatus(status), visible, actor)


def undo_link(deps: Deps, link_id: str, visible: Visible, *, actor: str) -> Document:
    """One that a job suggested is a suggestion again. Any other is gone, with the status `undone`."""
    with _link_locked(deps, link_id, visible) as (tx, _, link):
        if link.status is LinkStatus.SUGGESTED:
            return describe_link(link)
        _audit(deps, tx, link, "link.undo", actor)
        if link.confidence is None:
            store.links.remove(tx, [link_id])
            return describe_link(link) | {"status": "undone"}
        store.links.erase_drawn(tx, [link_id])
        changes = {"status": LinkStatus.SUGGESTED, "by": None, "at": datetime.now(UTC)}
        store.links.change_links(tx, [{"id": link_id, **changes}])
        return describe_link(link) | changes


@contextmanager
def _link_locked(deps: Deps, link_id: str, visible: Visible) -> Iterator[tuple[Tx, list[Collection], Link]]:
    with deps.graph.read() as tx:
        names = [side.collection for side in find_link(tx, link_id, visible).sides]
    with both_locked(deps, names) as (tx, collections):
        yield tx, collections, find_link(tx, link_id, visible)


def _judge(
    deps: Deps, tx: Tx, collections: list[Collection], link: Link, status: LinkStatus, visible: Visible, actor: str
) -> Document:
    if link.by and link.status is status:
        return describe_link(link)
    if link.by:
        raise Conflict(f"The link {link.id} was {link.status} by {link.by}. Undo that first.", link=link.id)
    # It is about the faces that the person saw, which may be more than the job did.
    for collection, side in zip(collections, link.sides, strict=True):
        store.links.change_ends(tx, collection.name, [{"link": link.id, **_end(tx, collection, side.identity)}])
    store.links.change_links(tx, [{"id": link.id, "status": status, "by": actor, "at": datetime.now(UTC)}])
    store.links.draw_links(tx, [link.id])
    _audit(deps, tx, link, "link.confirm" if status is LinkStatus.CONFIRMED else "link.reject", actor)
    return describe_link(find_link(tx, link.id, visible))


def _end(tx: Tx, collection: Collection, identity: str) -> End:
    rows = sorted(store.core.member_rows(tx, collection.name, writable_identity(tx, collection, identity).id))
    some = rows[:: len(rows) // _FACES_FOLLOWED + 1]
    return End(collection=collection.name, uid=collection.uid, identity=identity, rows=some)


def _audit(deps: Deps, tx: Tx, link: Link, action: str, actor: str) -> None:
    audit_each(deps, tx, actor, action, {s.collection: {"link": link.id, "identity": s.identity} for s in link.sides})

"""Reads the network as it was last built, less the people who have been merged or erased since."""

from collections.abc import Callable, Sequence

from facegraph import store
from facegraph.errors import Conflict, NotFound
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    audit_read,
    get_collection,
    stable_read,
    standing_heir,
)
from facegraph.services.jobs import unfinished
from facegraph.store import Collection, Tx
from facegraph.store.jobs import Networking
from facegraph.store.network import Built
from facegraph.values import Document

_MOST_DRAWN = 600


def describe_network(deps: Deps, name: str) -> Document:
    """`built_at` is None before the first build. `job` is one that is under way, and `error` why the last failed."""
    with deps.graph.read() as tx:
        collection, built = get_collection(tx, name), store.network.built(tx, name)
        state = {"job": next((job.id for job in unfinished(tx, name, Networking)), None)}
        state["error"] = store.network.last_error(tx, name)
    if not built:
        return {"built_at": None, "current": False} | state
    current = built.complete and built.epoch == collection.epoch and collection.changed <= built.seq
    return built.model_dump(exclude={"seq", "epoch"}) | {"current": current} | state


def require_network(tx: Tx, collection: Collection) -> Built:
    if not (built := store.network.built(tx, collection.name)):
        raise NotFound(f"{collection.name!r} has no network yet. Build it with `facegraph network`, or POST ~/network.")
    return built


def list_people(
    deps: Deps,
    name: str,
    *,
    community: int | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """Those who bridge most come first."""

    def read(tx: Tx, _: Collection, skip: int) -> list[Document]:
        return [one.model_dump() for one in store.network.people(tx, name, community, skip, limit + 1)]

    return _page(deps, name, {"list": "people", "community": community}, read, limit, cursor, actor)


def list_communities(
    deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    def read(tx: Tx, _: Collection, skip: int) -> list[Document]:
        found = store.network.communities(tx, name, skip, limit + 1)
        return [{"id": id_, "people": people, "largest": largest} for id_, people, largest in found]

    return _page(deps, name, {"list": "communities"}, read, limit, cursor, actor)


def list_links(
    deps: Deps,
    name: str,
    *,
    identity: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """One person's, the strongest first and with that person as `source`, or else all by their ids."""

    def own(tx: Tx, collection: Collection, skip: int) -> list[Document]:
        id_ = standing_heir(tx, collection, str(identity)).id
        return [link.model_dump() for link in store.network.links_of(tx, name, id_, skip, limit + 1)]

    def every(tx: Tx, collection: Collection) -> Page:
        require_network(tx, collection)
        cursors = Cursors(deps, "network links", collection.uid)
        found = store.network.all_links(tx, name, *cursors.read(cursor, ("", "")), limit + 1)
        return cursors.page([link.model_dump() for link in found], limit, lambda link: [link["source"], link["target"]])

    if identity is not None:
        return _page(deps, name, {"list": "links", "identity": identity}, own, limit, cursor, actor)
    page = stable_read(deps, name, every)
    audit_read(deps, actor, "network.read", name, list="links")
    return page


def link_media(
    deps: Deps, name: str, first: str, second: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """The photos and videos behind a link: all in the network's window that have both people now, copies included."""

    def read(tx: Tx, collection: Collection, skip: int) -> list[Document]:
        ends, window = (
            (standing_heir(tx, collection, first).id, standing_heir(tx, collection, second).id),
            require_network(tx, collection),
        )
        found = store.network.shared_media(tx, name, *ends, window.start, window.end, skip, limit + 1)
        return [one.model_dump() for one in found]

    return _page(deps, name, {"list": "media", "identities": [first, second]}, read, limit, cursor, actor)


def among(deps: Deps, name: str, ids: Sequence[str]) -> tuple[dict[str, Document], list[Document]]:
    """People by id, and the strongest links between them, for drawing those that have just been listed."""

    def read(tx: Tx, _: Collection) -> tuple[dict[str, Document], list[Document]]:
        people = {one.id: one.model_dump() for one in store.network.people_among(tx, name, ids)}
        return people, [link.model_dump() for link in store.network.links_among(tx, name, list(people), _MOST_DRAWN)]

    return stable_read(deps, name, read)


def _page(
    deps: Deps,
    name: str,
    about: Document,
    read: Callable[[Tx, Collection, int], list[Document]],
    limit: int,
    cursor: str | None,
    actor: str,
) -> Page:
    def paged(tx: Tx, collection: Collection) -> Page:
        seq, cursors = require_network(tx, collection).seq, Cursors(deps, "network", collection.uid, about)
        then, skip = cursors.read(cursor, (seq, 0))
        if then != seq:
            raise Conflict(f"The network was built again since the cursor {cursor!r:.80}. Start again without it.")
        return cursors.page(read(tx, collection, skip), limit, lambda _: [seq, skip + limit])

    page = stable_read(deps, name, paged)
    audit_read(deps, actor, "network.read", name, **about)
    return page

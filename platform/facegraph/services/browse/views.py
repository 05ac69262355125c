"""Ways to look at one identity: its doubtful faces, its company, its days, its lookalikes and its part of the graph."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from facegraph import store
from facegraph.services.browse.reading import readable_identity
from facegraph.services.core import Cursors, Deps, Page, audit_read, stable_read
from facegraph.store import Collection, Tx
from facegraph.store.browse import Edge
from facegraph.values import Document

View = Callable[[Tx, str, str, int, int], list[Document]]

_MEMBERS_DRAWN = 30
_OTHERS_DRAWN = 8
_EDGES_DRAWN = 3
_SAMPLE = 100
_NEARLY = 0.5  # of the usual gap between its own faces


@dataclass(frozen=True)
class Neighbourhood:
    members: list[str]
    others: list[str]  # the nearest face of each of a few other identities
    edges: list[Edge]  # one for each pair


def least_certain(deps: Deps, name: str, identity: str, *, limit: int, cursor: str | None = None, actor: str) -> Page:
    """The `id` of each face, from the lowest confidence up."""
    return _page(deps, name, identity, store.browse.least_certain_members, "identity.faces", limit, cursor, actor)


def sightings(deps: Deps, name: str, identity: str, *, limit: int, cursor: str | None = None, actor: str) -> Page:
    """The `id` of each face that has a source, the earliest first and the undated last."""
    return _page(deps, name, identity, store.browse.identity_sightings, "identity.timeline", limit, cursor, actor)


def companions(deps: Deps, name: str, identity: str, *, limit: int, cursor: str | None = None, actor: str) -> Page:
    """Each identity that is in the same photos or videos: its `id`, and how many are `shared`."""
    return _page(deps, name, identity, store.browse.identity_companions, "identity.companions", limit, cursor, actor)


def lookalikes(deps: Deps, name: str, identity: str, *, limit: int, actor: str) -> Page:
    """The `id` and best `similarity` of the identities nearest to a sample of this one's faces."""
    return _page(deps, name, identity, store.browse.identity_lookalikes, "identity.lookalikes", limit, None, actor)


def close_rival(deps: Deps, name: str, identity: str) -> Document | None:
    """Another identity that is about as like this one as its own faces are, which lowers its quality.

    It has an `id`, a `name`, its best `similarity`, and whether a `split` parted the two.
    """

    def read(tx: Tx, collection: Collection) -> Document | None:
        own = 1 - readable_identity(tx, collection, identity).measures.get("compactness", 0) ** 2 / 2
        rival = store.browse.nearest_rival(tx, name, identity, _SAMPLE)
        return rival if rival and rival["similarity"] >= own - _NEARLY * (1 - own) else None

    return stable_read(deps, name, read)


def days_seen(deps: Deps, name: str, identity: str) -> list[Document]:
    """Each `day` on which it was seen, in order, with the number of `faces`."""
    return stable_read(deps, name, lambda tx, _: store.browse.identity_days(tx, name, identity))


def neighbourhood(deps: Deps, name: str, identity: str, *, actor: str) -> Neighbourhood:
    """All of a small identity. Of a large one, a part that hangs together, since a random few would share no edge."""

    def read(tx: Tx, collection: Collection) -> Neighbourhood:
        first = store.core.members(tx, collection, readable_identity(tx, collection, identity), "", _MEMBERS_DRAWN)
        seeds = [face.id for face in first]
        members: list[str] = []
        edges: list[Edge] = []
        fresh = seeds if len(seeds) < _MEMBERS_DRAWN else seeds[:1]
        while fresh := [id_ for id_ in dict.fromkeys(fresh) if id_ not in members][: _MEMBERS_DRAWN - len(members)]:
            members += fresh
            edges += store.browse.edges_from_faces(tx, name, fresh)
            inside = [edge.target for edge in edges if edge.used and edge.identity_id == identity]
            fresh = [id_ for id_ in inside if id_ not in members] or [id_ for id_ in seeds if id_ not in members][:1]

        edges.sort(key=lambda edge: -edge.similarity)
        nearest: dict[str | None, Edge] = {}
        for edge in edges:
            if edge.identity_id not in (identity, None):
                nearest.setdefault(edge.identity_id, edge)
        outward = list(nearest.values())[:_OTHERS_DRAWN]
        return Neighbourhood(members, [edge.target for edge in outward], _strongest(members, edges) + outward)

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.graph", name, identity=identity)
    return found


def _strongest(members: list[str], edges: list[Edge]) -> list[Edge]:
    """Each face's best few used edges, and any more that hold the parts together. `edges` are the strongest first."""
    parts, kept = DisjointSet(members), {}
    drawn: Counter[str] = Counter()
    for edge in edges:
        if edge.used and edge.target in parts:
            drawn[edge.source] += 1
            if parts.merge(edge.source, edge.target) or drawn[edge.source] <= _EDGES_DRAWN:
                kept[frozenset((edge.source, edge.target))] = edge
    return list(kept.values())


def _page(
    deps: Deps, name: str, identity: str, query: View, action: str, limit: int, cursor: str | None, actor: str
) -> Page:
    cursors = Cursors(deps, query.__name__, name, identity)
    skip = cursors.read(cursor, 0)

    def read(tx: Tx, collection: Collection) -> list[Document]:
        readable_identity(tx, collection, identity)
        return query(tx, name, identity, skip, limit + 1)

    found = stable_read(deps, name, read)
    audit_read(deps, actor, action, name, identity=identity)
    return cursors.page(found, limit, lambda _: skip + limit)

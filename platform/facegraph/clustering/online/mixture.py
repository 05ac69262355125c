"""The clusters of the online method, and the rules by which they fuse and link.

Closeness is the cosine between centres. A cluster is named by one of its faces, which `parent` leads to.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import dot, find_root
from facegraph.vectors import Labels, Vectors, read_only

_LOOKS_COMPARED = 256

compiled = numba.njit(cache=True, nogil=True)


class Rules(NamedTuple):
    fuse: float
    weak: float
    strong: float
    robust_size: int
    max_links: int


class State(NamedTuple):
    vectors: Vectors
    owner: Labels  # the identity that a cluster was seeded from, or -1
    parent: Labels
    size: Labels
    slot: Labels  # the cluster's row in `sums`; a single face has -1, and is its own sum
    sums: Vectors
    length: NDArray[np.float64]  # of the sum
    slots_taken: Labels  # one number
    links: NDArray[np.int32]
    link_count: Labels


def start(vectors: Vectors, owners: Labels, rules: Rules) -> State:
    n, dimension = vectors.shape
    return State(
        vectors=read_only(vectors),
        owner=owners.astype(np.int64),
        parent=np.arange(n),
        size=np.ones(n, np.int64),
        slot=np.full(n, -1),
        sums=np.empty((n // 2 + 1, dimension), np.float32),  # it takes two single faces to open a slot
        length=np.ones(n),
        slots_taken=np.zeros(1, np.int64),
        links=np.empty((n, rules.max_links + 1), np.int32),
        link_count=np.zeros(n, np.int64),
    )


@compiled
def _sum(state: State, cluster: int) -> Vectors:
    total: Vectors = state.vectors[cluster] if state.slot[cluster] < 0 else state.sums[state.slot[cluster]]
    return total


@compiled
def _closeness(state: State, a: int, b: int) -> float:
    return float(dot(_sum(state, a), _sum(state, b)) / (state.length[a] * state.length[b]))


@compiled
def _rivals(state: State, a: int, b: int) -> bool:
    return bool(state.owner[a] >= 0 and state.owner[b] >= 0 and state.owner[a] != state.owner[b])


@compiled
def _may_link(state: State, rules: Rules, a: int, b: int) -> bool:
    robust = int(state.size[a] >= rules.robust_size) + int(state.size[b] >= rules.robust_size)
    return robust > 0 and _closeness(state, a, b) >= (rules.strong if robust == 2 else rules.weak)


@compiled
def _unlink(state: State, a: int, b: int) -> None:
    for one, other in ((a, b), (b, a)):
        for at in range(state.link_count[one]):
            if state.links[one, at] == other:
                state.link_count[one] -= 1
                state.links[one, at] = state.links[one, state.link_count[one]]
                break


@compiled
def _link(state: State, rules: Rules, a: int, b: int) -> None:
    """Link two clusters, and let an end that is now over its limit drop its weakest link."""
    _unlink(state, a, b)
    for one, other in ((a, b), (b, a)):
        state.links[one, state.link_count[one]] = other
        state.link_count[one] += 1
    # The smaller end goes first: if it turns the link down, the larger one need drop nothing.
    for one in (a, b) if state.size[a] <= state.size[b] else (b, a):
        if state.link_count[one] > (rules.max_links if state.size[one] >= rules.robust_size else 1):
            weakest, least = -1, 2.0
            for at in range(state.link_count[one]):
                closeness = _closeness(state, one, int(np.int64(state.links[one, at])))
                if closeness < least:
                    weakest, least = state.links[one, at], closeness
            _unlink(state, one, weakest)


@compiled
def _fuse(state: State, rules: Rules, a: int, b: int) -> int:
    """Make one cluster of two, which keeps those of their links that still hold. Gives its name."""
    if state.size[a] < state.size[b]:
        a, b = b, a
    linked = np.empty(state.link_count[a] + state.link_count[b], np.int64)
    count = 0
    for one in (a, b):
        while state.link_count[one]:
            other = int(np.int64(state.links[one, 0]))
            _unlink(state, one, other)
            if other != a and other != b:
                linked[count] = other
                count += 1

    mine, theirs = _sum(state, a), _sum(state, b)
    if state.slot[a] < 0:
        state.slot[a] = state.slots_taken[0]
        state.slots_taken[0] += 1
    total = state.sums[state.slot[a]]
    for at in range(len(total)):
        total[at] = mine[at] + theirs[at]
    state.length[a] = max(np.sqrt(dot(total, total)), 1e-12)
    state.parent[b] = a
    state.size[a] += state.size[b]
    state.owner[a] = max(state.owner[a], state.owner[b])

    for other in linked[:count]:
        if _may_link(state, rules, a, other):
            _link(state, rules, a, other)
    return a


@compiled
def _by_closeness(state: State, cluster: int, near: NDArray[np.int32], last: int) -> tuple[Labels, NDArray[np.float64]]:
    """The other clusters that hold one of the faces `near` which has arrived, closest first."""
    found = np.empty(len(near), np.int64)
    count = 0
    for face in near:
        if face <= last:
            other = find_root(state.parent, int(np.int64(face)))
            if other != cluster and not _rivals(state, cluster, other) and not _holds(found[:count], other):
                found[count] = other
                count += 1
    closeness = np.empty(count)
    for at in range(count):  # an insertion sort, which for so few is quick, and far quicker to compile
        other, place = found[at], at
        value = _closeness(state, cluster, other)
        while place and closeness[place - 1] < value:
            found[place], closeness[place] = found[place - 1], closeness[place - 1]
            place -= 1
        found[place], closeness[place] = other, value
    return found[:count], closeness


@compiled
def _holds(clusters: Labels, wanted: int) -> bool:
    for cluster in clusters:  # noqa: SIM110  numba has no generators
        if cluster == wanted:
            return True
    return False


@compiled
def add_faces(state: State, rules: Rules, first: int, starts: Labels, neighbours: NDArray[np.int32]) -> None:
    """Add the faces from row `first` on. The i-th of them is near neighbours[starts[i] : starts[i + 1]]."""
    for offset in range(len(starts) - 1):
        face, near = first + offset, neighbours[starts[offset] : starts[offset + 1]]
        # A new face is a small cluster, so the rules for a cluster that grew serve it too.
        cluster, grew = face, True
        while grew:
            grew = False
            others, closeness = _by_closeness(state, cluster, near, face)
            robust = state.size[cluster] >= rules.robust_size
            for at, other in enumerate(others):
                if closeness[at] >= rules.fuse and not (robust and state.size[other] >= rules.robust_size):
                    cluster, grew = _fuse(state, rules, other, cluster), True
                    break
                if not _may_link(state, rules, cluster, other):
                    break
                _link(state, rules, cluster, other)
                if not robust:
                    break


@compiled
def gather_looks(state: State, rules: Rules, seeds: int) -> None:
    """Fuse the first rows, which are sorted by owner, into each owner's looks."""
    looks = np.empty(seeds, np.int64)
    count = 0
    for face in range(seeds):
        if face and state.owner[face] != state.owner[face - 1]:
            count = 0
        nearest, best = -1, rules.fuse
        for look in looks[max(count - _LOOKS_COMPARED, 0) : count]:
            closeness = _closeness(state, face, look)
            if closeness >= best:
                nearest, best = look, closeness
        if nearest < 0:
            looks[count] = face
            count += 1
        else:
            _fuse(state, rules, nearest, face)


def identities(state: State) -> Labels:
    """For each face, the name of its group of linked clusters, which `owner` then speaks for. This ends the stream."""
    ends, ranks = np.nonzero(np.arange(state.links.shape[1]) < state.link_count[:, None])
    pairs = np.column_stack([ends, state.links[ends, ranks]])
    # Strongest first, since a chain of links between two seeded identities has to break somewhere.
    return join(state, pairs[np.argsort(-_strengths(state, pairs), kind="stable")])


@compiled
def _strengths(state: State, pairs: Labels) -> NDArray[np.float64]:
    strengths = np.empty(len(pairs))
    for at in range(len(pairs)):
        strengths[at] = _closeness(state, pairs[at, 0], pairs[at, 1])
    return strengths


@compiled
def join(state: State, pairs: Labels) -> Labels:
    """Put each pair of faces in one group, in order, unless that would join two seeded identities."""
    for at in range(len(pairs)):
        a, b = find_root(state.parent, pairs[at, 0]), find_root(state.parent, pairs[at, 1])
        if a != b and not _rivals(state, a, b):
            state.parent[b] = a
            state.size[a] += state.size[b]
            state.owner[a] = max(state.owner[a], state.owner[b])
    for face in range(len(state.parent)):
        state.parent[face] = find_root(state.parent, face)
    return state.parent

"""Runs a method that reads only the edges over a threshold on pieces of the graph, each no larger than a part.

Components that fit a part stay whole. A larger one is cut at its weakest edges, and the clusters that have much of
their weight across a cut are then put in one piece with what they lean on, and clustered again. A run after a small
change is that last step alone, for what the change reaches.

"Much" is a tenth of it, in one cluster. `infomap` ends with a pass over the graph of clusters.

After a change: a new face joins a cluster of 50 or more that has most of its weight. Other new faces, and clusters that
lost a face, are clustered again with the cluster that each leans on, and then so are those that lean on what changed.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.clustering.base import Earlier, Mask, find_root, grouped, least_cosine, renumbered
from facegraph.clustering.registry import get_method
from facegraph.neighbours import FaceGraph, graph_of
from facegraph.parts import Made, Workshop
from facegraph.values import Document
from facegraph.vectors import Labels

_LEVELS = 16
_MOST_PASSES = 4
_LEANING = 0.1  # of a cluster's weight
# A new face just follows its edges into a cluster of this size, unless so many do that it may take another shape.
_ESTABLISHED = 50
_SHAKING_SHARE = 0.1
_NEVER = -2  # a cosine that no threshold accepts


@dataclass(frozen=True)
class Pieces:
    shop: Workshop
    graph: FaceGraph
    method: str
    settings: Any  # the method's, with a threshold

    def cluster(self, earlier: Earlier | None) -> tuple[Labels, Mask]:
        """The labels, and which faces were clustered afresh."""
        state = self.shop.once("method-start", lambda: self._after(earlier) if earlier else self._first_pass())
        for done in range(_MOST_PASSES):
            state = self.shop.once(f"method-pass{done}", lambda: self._mended(f"method-pass{done}", state))  # noqa: B023
        return state["labels"], state["piece"] >= 0

    def links(self, labels: Labels) -> csr_array:
        """The summed weight of the edges from each cluster to each, itself included."""
        count = int(labels.max()) + 1
        given = np.asarray(self.graph.neighbours), np.asarray(self.graph.similarities), self._least
        starts, targets, weights = _sum_links(*given, labels.astype(np.int32), *grouped(labels, count))
        return csr_array((weights, targets, starts), shape=(count, count))

    @property
    def _least(self) -> np.float32:
        return max(least_cosine(self.settings.threshold), np.float32(1e-6))

    def _first_pass(self) -> Made:
        def groups() -> Labels:
            sample = graph.similarities[:: graph.n // 2000 + 1]
            over = np.append(sample[sample >= self._least], self._least)
            levels = np.quantile(over, np.linspace(1, 0, _LEVELS + 1)[1:]).astype(np.float32)
            return _strongest_first(np.asarray(graph.neighbours), np.asarray(graph.similarities), levels, most)

        graph, most = self.graph, self.shop.part_faces
        labels, piece = self._clustered("method-start", groups, -(-graph.n // self.shop.parts()))
        return {"labels": renumbered(labels), "piece": piece, "fresh": np.ones(graph.n, bool)}

    def _after(self, earlier: Earlier) -> Made:
        """What is out of reach has the piece -1."""
        new, labels = earlier.labels < 0, earlier.labels.copy()
        labels[new] = labels.max() + 1 + np.arange(new.sum())
        labels = renumbered(labels)
        sizes, links = np.bincount(labels), self.links(labels)
        partner, weight = _heaviest(links.indptr, links.indices, links.data, np.arange(len(sizes)))
        wanted = partner[labels[new]]
        shaken = np.bincount(wanted, minlength=len(sizes)) > _SHAKING_SHARE * sizes
        follows = (sizes[wanted] >= _ESTABLISHED) & ~shaken[wanted] & (2 * weight > links.sum(axis=1))[labels[new]]
        labels[np.flatnonzero(new)[follows]] = wanted[follows]
        new[np.flatnonzero(new)[follows]] = False
        labels = renumbered(labels)
        fresh = (np.bincount(labels, new | earlier.bereft) > 0)[labels]
        # Each is a piece of its own, so all its edges cross a border.
        return {"labels": labels, "piece": np.where(fresh, labels, -1), "fresh": fresh, "due": fresh}

    def _mended(self, name: str, state: Made) -> Made:
        """Cluster again what leans across the border of a piece that the last pass changed."""
        labels, piece = state["labels"], state["piece"]
        if not state["fresh"].any():
            return state

        def groups() -> Labels:
            sizes, links = np.bincount(labels), self.links(labels)
            piece_of, fresh, due = (
                np.empty(len(sizes), np.int64),
                np.zeros(len(sizes), bool),
                np.zeros(len(sizes), bool),
            )
            piece_of[labels], fresh[labels], due[labels] = piece, state["fresh"], state.get("due", False)
            partner, weight = _heaviest(links.indptr, links.indices, links.data, piece_of)
            share = weight / np.maximum(links.sum(axis=1), 1e-9)
            leaning = np.flatnonzero((share >= _LEANING) & (fresh | fresh[partner]))
            leaning = leaning[np.argsort(-share[leaning], kind="stable")]
            roots = _paired(leaning, partner[leaning], sizes, self.shop.part_faces)
            again = (np.bincount(roots)[roots] > 1) | (due & (sizes <= self.shop.part_faces))
            return np.where(again, roots, -1)[labels]

        found, in_piece = self._clustered(name, groups, self.shop.part_faces)
        again = found >= 0
        after = renumbered(np.where(again, labels.max() + 1 + found, labels))
        # A cluster is as it was if it has its old size, and so has the part that the old and the new share.
        _, both, shared = np.unique(after[again] * len(labels) + labels[again], return_inverse=True, return_counts=True)
        changed = np.zeros(len(labels), bool)
        changed[again] = (shared[both] != np.bincount(after)[after[again]]) | (
            shared[both] != np.bincount(labels)[labels[again]]
        )
        return {"labels": after, "piece": np.where(again, piece.max() + 1 + in_piece, piece), "fresh": changed}

    def _clustered(self, name: str, groups: Callable[[], Labels], size: int) -> tuple[Labels, Labels]:
        """Each face's label and piece, once the groups are packed into pieces. The group -1 gets -1 for both."""
        cut, n = self.shop.once(f"{name}-cut", lambda: _packed(groups(), size)), self.graph.n
        labels, piece, starts = np.full(n, -1), np.full(n, -1), cut["starts"].tolist()
        how: Document = {"name": name, "method": self.method, "settings": asdict(self.settings), "k": self.graph.k}
        for number, part in enumerate(self.shop.each(f"{name}-piece", _cluster_piece, len(starts) - 1, **how)):
            faces = cut["faces"][starts[number] : starts[number + 1]]
            labels[faces], piece[faces] = starts[number] + part["labels"], number
        return labels, piece


def _packed(groups: Labels, size: int) -> Made:
    """Pieces of whole groups, largest groups first. One is over `size` only if it is a single group."""
    sizes = np.bincount(groups[groups >= 0])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    ends, piece_of, first, count = sizes[order].cumsum(), np.zeros(len(sizes) + 1, np.int64), 0, 0
    while first < len(order):
        last = max(int(np.searchsorted(ends, ends[first] - sizes[order[first]] + size, "right")), first + 1)
        piece_of[order[first:last]], first, count = count, last, count + 1
    piece_of[-1] = count
    faces, starts = grouped(piece_of[groups], count + 1)
    place = np.empty(len(groups), np.int32)
    place[faces] = np.arange(len(groups))
    return {"faces": faces, "starts": starts[:-1], "place": place}


def _cluster_piece(shop: Workshop, part: int, name: str, method: str, settings: Document, k: int) -> Made:
    shop.progress("cluster", 0, 1)
    cut, graph, module = shop[f"{name}-cut"], graph_of(shop).nearest(k), get_method(method).module
    first, last = cut["starts"][part : part + 2].tolist()
    faces = cut["faces"][first:last]
    neighbours, similarities = cut["place"][graph.neighbours[faces]] - np.int32(first), graph.similarities[faces]
    outside = (neighbours < 0) | (neighbours >= len(faces))
    neighbours[outside], similarities[outside] = 0, _NEVER
    piece = replace(graph, vectors=graph.vectors[:0], neighbours=neighbours, similarities=similarities)
    return {"labels": renumbered(module.cluster(piece, module.Settings(**settings)).labels)}


@numba.njit(cache=True, nogil=True, inline="always")
def _unite(parent: Labels, sizes: Labels, first: int, second: int, most: int) -> None:
    a, b = find_root(parent, first), find_root(parent, second)
    if a != b and sizes[a] + sizes[b] <= most:
        a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
        parent[b] = a
        sizes[a] += sizes[b]


@numba.njit(cache=True, nogil=True)
def _strongest_first(
    neighbours: NDArray[np.int32], similarities: NDArray[np.float32], levels: NDArray[np.float32], most: int
) -> Labels:
    """Join the ends of the edges over each of the falling levels in turn, into groups of at most `most`."""
    n, k = neighbours.shape
    parent, sizes, ranks = np.arange(n), np.ones(n, np.int64), np.zeros(n, np.int16)
    for level in levels:
        for face in range(n):
            while ranks[face] < k and similarities[face, ranks[face]] >= level:
                _unite(parent, sizes, face, int(neighbours[face, ranks[face]]), most)
                ranks[face] += 1
    for face in range(n):
        parent[face] = find_root(parent, face)
    return parent


@numba.njit(cache=True, nogil=True)
def _paired(firsts: Labels, seconds: Labels, sizes: Labels, most: int) -> Labels:
    parent, sizes = np.arange(len(sizes)), sizes.copy()
    for at in range(len(firsts)):
        _unite(parent, sizes, firsts[at], seconds[at], most)
    for cluster in range(len(sizes)):
        parent[cluster] = find_root(parent, cluster)
    return parent


@numba.njit(cache=True, nogil=True)
def _heaviest(
    starts: NDArray[np.integer], targets: NDArray[np.integer], weights: NDArray[np.float64], piece: Labels
) -> tuple[Labels, NDArray[np.float64]]:
    """For each cluster, the one in another piece that it has most weight to, or else itself; and that weight."""
    partner, weight = np.arange(len(piece)), np.zeros(len(piece))
    for cluster in range(len(piece)):
        for at in range(starts[cluster], starts[cluster + 1]):
            if piece[targets[at]] != piece[cluster] and weights[at] > weight[cluster]:
                partner[cluster], weight[cluster] = targets[at], weights[at]
    return partner, weight


@numba.njit(cache=True, nogil=True)
def _sum_links(
    neighbours: NDArray[np.int32],
    similarities: NDArray[np.float32],
    least: np.float32,
    labels: NDArray[np.int32],
    members: NDArray[np.int32],
    member_starts: Labels,
) -> tuple[Labels, NDArray[np.int32], NDArray[np.float64]]:
    count = len(member_starts) - 1
    starts, slot_of, used = np.zeros(count + 1, np.int64), np.full(count, -1), 0
    targets, weights = np.empty(2 * count, np.int32), np.empty(2 * count)
    for cluster in range(count):
        if used + count > len(targets):
            targets, weights = np.concatenate((targets, targets)), np.concatenate((weights, weights))
        for face in members[member_starts[cluster] : member_starts[cluster + 1]]:
            for rank in range(neighbours.shape[1]):
                if similarities[face, rank] < least:
                    break
                other = labels[neighbours[face, rank]]
                if slot_of[other] < starts[cluster]:
                    slot_of[other], targets[used], weights[used] = used, other, 0
                    used += 1
                weights[slot_of[other]] += similarities[face, rank]
        starts[cluster + 1] = used
    return starts, targets[:used], weights[:used]

"""The strongest chain of links between two faces of one identity."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree

from facegraph.identities.decisions import Decision
from facegraph.identities.spanning import spanning_edges
from facegraph.vectors import Vectors

# Lengths are 1 - cosine. scipy reads a zero as no link, and a person's word must be shorter than any edge.
_DECIDED, _SHORTEST_EDGE = 1e-9, 1e-6


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    via: str  # "edge", "decision", or "closest" for the nearest faces of two parts that neither of those connects
    decision: str | None = None


def strongest_path(
    vectors: Vectors,
    edges: NDArray[np.integer],
    similarities: NDArray[np.floating],
    decisions: Sequence[Decision],
    start: int,
    end: int,
) -> list[Link]:
    """The shortest of the paths whose weakest link is strongest.

    `edges` (e, 2) and the sides of `decisions` are positions in `vectors`. A decision links the closest faces of its
    two sides, so that it never explains why two faces of one side are together.
    """
    decided = {_closest(vectors, *decision.sides): decision.id for decision in decisions if all(decision.sides)}
    pairs = np.concatenate([np.array(list(decided), np.int64).reshape(-1, 2), edges])
    lengths = np.concatenate([np.full(len(decided), _DECIDED), np.maximum(1.0 - similarities, _SHORTEST_EDGE)])
    links = _undirected(len(vectors), pairs, lengths)

    parts = connected_components(links, directed=False)[1]
    gaps = spanning_edges(vectors, parts) if parts[start] != parts[end] else []
    bridged = {(min(a, b), max(a, b)): max(1.0 - similarity, _SHORTEST_EDGE) for similarity, a, b in gaps}
    if bridged:
        links = links + _undirected(len(vectors), np.array(list(bridged)), np.array(list(bridged.values())))

    weakest = max((links[min(step), max(step)] for step in _walk(minimum_spanning_tree(links), start, end)), default=0)
    links.data[links.data > weakest] = 0
    links.eliminate_zeros()

    def link(source: int, target: int) -> Link:
        pair = min(source, target), max(source, target)
        via = "decision" if pair in decided else "closest" if pair in bridged else "edge"
        return Link(source, target, via, decided.get(pair))

    return [link(*step) for step in _walk(links, start, end)]


def _closest(vectors: Vectors, first: Sequence[int], second: Sequence[int]) -> tuple[int, int]:
    faces = [*first, *second]
    ((_, a, b),) = spanning_edges(vectors[faces], np.repeat([0, 1], [len(first), len(second)]))
    return min(faces[a], faces[b]), max(faces[a], faces[b])


def _undirected(n: int, pairs: NDArray[np.integer], lengths: NDArray[np.floating]) -> csr_array:
    """Upper triangular. Of a pair that is given twice, the first length counts."""
    low, high = pairs.min(axis=1).astype(np.int64), pairs.max(axis=1)
    once = np.unique(low * n + high, return_index=True)[1]
    return coo_array((lengths[once], (low[once].astype(np.int32), high[once].astype(np.int32))), shape=(n, n)).tocsr()


def _walk(links: csr_array, start: int, end: int) -> list[tuple[int, int]]:
    towards_end = dijkstra(links, directed=False, indices=end, return_predecessors=True)[1]
    faces = [start]
    while faces[-1] != end:
        faces.append(int(towards_end[faces[-1]]))
    return list(pairwise(faces))

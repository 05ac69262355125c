"""Chooses the edges to store: each face's nearest few, and whatever more it takes to connect each identity."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from facegraph.identities.spanning import spanning_edges
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels

Edges = dict[str, NDArray[Any]]
"""Parallel arrays, sorted by `source`, with `target`, `similarity`, `used` and `rank` (0 for an extra edge)."""

Positions = NDArray[np.integer]

_MARK_BITS = 34  # Neo4j keeps an integer of this size in a single block of a property record


def stored_edges(graph: FaceGraph, labels: Labels, accepted: NDArray[np.bool_], stored_k: int) -> Edges:
    """`accepted` marks the edges that the method used, and `labels` are the identities after decisions."""
    near = graph.nearest(stored_k)
    used = accepted[:, : near.k] & (labels[near.neighbours] == labels[:, None]) & (labels >= 0)[:, None]
    parts = _components(graph.n, used.nonzero()[0], near.neighbours[used])
    faces, ranks, parts = _bridges_in_lists(graph, labels, parts)
    within = ranks < near.k
    used[faces[within], ranks[within]] = True
    faces, ranks = faces[~within], ranks[~within]
    extra = list(zip(graph.similarities[faces, ranks], faces, graph.neighbours[faces, ranks], strict=True))
    extra += _bridges_by_vectors(graph, labels, parts)
    extra.sort(key=lambda edge: edge[1])

    edges: Edges = {
        "source": np.repeat(np.arange(graph.n, dtype=np.int32), near.k),
        "target": np.ravel(near.neighbours),
        "similarity": np.ravel(near.similarities),
        "rank": np.tile(np.arange(1, near.k + 1, dtype=np.uint8), graph.n),
        "used": used.ravel(),
    }
    similarity, source, target = np.array(extra, np.float64).reshape(-1, 3).T
    added: dict[str, ArrayLike] = {
        "source": source,
        "target": target,
        "similarity": similarity,
        "rank": 0,
        "used": True,
    }
    places = (source.astype(np.int64) + 1) * near.k
    return {name: np.insert(column, places, added[name]) for name, column in edges.items()}


def edge_marks(edges: Edges, rows: Positions, sources: int | None = None) -> NDArray[np.int64]:
    """For each face a positive number that changes when its edges do, so that the others need not even be read.

    `rows` has the row of each target. Give the number of `sources` if they are numbered apart from the targets.
    """
    mixed = (rows[edges["target"]].astype(np.uint64) << np.uint64(9)) | edges["used"]
    mixed |= edges["rank"].astype(np.uint64) << np.uint64(1)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(31)
    sums = np.zeros(len(rows) if sources is None else sources, np.uint64)
    np.add.at(sums, edges["source"], mixed)
    return (sums >> np.uint64(64 - _MARK_BITS)).astype(np.int64) | 1


def _components(n: int, sources: Positions, targets: Positions) -> Positions:
    links = coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(n, n))
    return np.asarray(connected_components(links, directed=False)[1])


def _in_pieces(labels: Labels, parts: Positions) -> Positions:
    """The faces whose identity is not yet connected."""
    label_of_part = np.full(len(labels), -1)
    label_of_part[parts] = labels
    pieces = np.bincount(label_of_part + 1)
    return np.flatnonzero((labels >= 0) & (pieces[labels + 1] > 1))


def _bridges_in_lists(graph: FaceGraph, labels: Labels, parts: Positions) -> tuple[Positions, Positions, Positions]:
    """The faces and ranks of the strongest listed edges that join the pieces, and the pieces that are then left."""
    faces = _in_pieces(labels, parts)
    found = [np.empty((2, 0), np.int64)]
    for rank in range(graph.k):
        others = graph.neighbours[faces, rank]
        crossing = faces[(labels[others] == labels[faces]) & (parts[others] != parts[faces])]
        found.append(np.stack([crossing, np.full(len(crossing), rank)]))
    faces, ranks = np.concatenate(found, axis=1)
    if not len(faces):
        return faces, ranks, parts
    order = np.argsort(-graph.similarities[faces, ranks], kind="stable")
    first, second = parts[faces[order]], parts[graph.neighbours[faces[order], ranks[order]]]
    _, best = np.unique(first.astype(np.int64) * graph.n + second, return_index=True)
    # An edge's place in the order serves as its cost, and finds the edge again in the tree.
    tree = minimum_spanning_tree(coo_array((best + 1.0, (first[best], second[best])), shape=(graph.n, graph.n)))
    chosen = order[tree.data.astype(np.int64) - 1]
    return faces[chosen], ranks[chosen], connected_components(tree, directed=False)[1][parts]


def _bridges_by_vectors(graph: FaceGraph, labels: Labels, parts: Positions) -> list[tuple[float, int, int]]:
    faces = _in_pieces(labels, parts)
    faces = faces[np.argsort(labels[faces], kind="stable")]
    groups = np.split(faces, np.flatnonzero(np.diff(labels[faces])) + 1) if len(faces) else []
    return [
        (similarity, members[a], members[b])
        for members in groups
        for similarity, a, b in spanning_edges(graph.vectors[members], parts[members])
    ]

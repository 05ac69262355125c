"""The strongest edges that join the parts of a set of faces."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from facegraph.neighbours import find_neighbours
from facegraph.vectors import Vectors

_MANY_PARTS = 1000
_BLOCK = 1 << 24


def spanning_edges(vectors: Vectors, parts: NDArray[np.integer]) -> list[tuple[float, int, int]]:
    """Edges (similarity, face, face) that leave all the parts connected: a maximum spanning tree over them."""
    edges: list[tuple[float, int, int]] = []
    if len(np.unique(parts)) > _MANY_PARTS:
        edges, parts = _among_neighbours(vectors, parts)
    values, sizes = np.unique(parts, return_counts=True)
    joined = np.flatnonzero(parts == values[sizes.argmax()])
    outside = np.flatnonzero(parts != parts[joined[0]])
    best = np.full(len(vectors), -np.inf, np.float32)
    partner = np.zeros(len(vectors), np.intp)
    while len(outside):
        candidates = vectors[outside]
        step = max(_BLOCK // len(outside), 1)
        for start in range(0, len(joined), step):
            block = joined[start : start + step]
            similarities = candidates @ vectors[block].T
            top = similarities.max(axis=1)
            closer = top > best[outside]
            best[outside[closer]] = top[closer]
            partner[outside[closer]] = block[similarities.argmax(axis=1)[closer]]
        face = int(outside[best[outside].argmax()])
        edges.append((float(best[face]), face, int(partner[face])))
        taken = parts[outside] == parts[face]
        joined, outside = outside[taken], outside[~taken]
    return edges


def _among_neighbours(
    vectors: Vectors, parts: NDArray[np.integer]
) -> tuple[list[tuple[float, int, int]], NDArray[np.integer]]:
    """Most of the tree, from neighbour lists, since comparing all pairs would take too long. Gives the parts left."""
    graph = find_neighbours(vectors, 10)
    n = graph.n
    _, numbered = np.unique(parts, return_inverse=True)
    # Each part gets a hub of its own, tied to its faces more cheaply than any real edge.
    sources = np.concatenate([np.repeat(np.arange(n), graph.k), np.arange(n)])
    targets = np.concatenate([graph.neighbours.ravel(), n + numbered])
    costs = np.concatenate([3.0 - graph.similarities.ravel(), np.ones(n)])
    tree = minimum_spanning_tree(coo_array((costs, (sources, targets)), shape=(2 * n, 2 * n))).tocoo()
    real = (tree.row < n) & (tree.col < n)
    edges = list(zip((3.0 - tree.data[real]).tolist(), tree.row[real].tolist(), tree.col[real].tolist(), strict=True))
    return edges, connected_components(tree, directed=False)[1][:n]

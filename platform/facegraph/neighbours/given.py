"""Makes a graph of neighbour lists that another program found."""

import numpy as np
from scipy.sparse import csr_array

from facegraph.errors import InvalidInput
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.lookup import nearest_rows
from facegraph.parts import Array, blocks
from facegraph.vectors import Vectors

_SAMPLE = 500
_LEAST_BETTER = 0.65  # lists of other faces beat chance half of the time


def graph_from_lists(vectors: Vectors, lists: csr_array, most: int) -> tuple[FaceGraph, int]:
    """Lists are as long as the usual one, up to `most`. Also gives how many shorter ones were searched for instead.

    Cosines come from the vectors, so it does not matter what the other program measured.
    """
    n = len(vectors)
    lists.sum_duplicates()
    lengths = np.diff(lists.indptr) - lists.diagonal()
    k = min(most, int(np.median(lengths)))
    if not k and n > 1:
        raise InvalidInput("Most of the neighbour lists are empty. Give each face its k nearest, such as 50.")
    neighbours, similarities = np.zeros((n, k), np.int32), np.zeros((n, k), np.float32)
    full, short = np.flatnonzero(lengths >= k), np.flatnonzero(lengths < k)
    for block in blocks(len(full), int(lengths.mean() + 1) * vectors.shape[1]):
        rows = full[block]
        neighbours[rows], similarities[rows] = _best(vectors, rows, lists[rows].tocoo(), k)
    _require_fit(vectors, full, similarities)
    for face, found, cosines in zip(short, *nearest_rows(vectors, None, vectors[short], k + 1), strict=True):
        neighbours[face], similarities[face] = found[found != face][:k], cosines[found != face][:k]
    return FaceGraph(vectors, neighbours, similarities), len(short)


def _best(vectors: Vectors, rows: Array, edges: csr_array, k: int) -> tuple[Array, Array]:
    others = rows[edges.row] != edges.col
    owner, other = edges.row[others], edges.col[others]
    cosines = np.einsum("ij,ij->i", vectors[rows[owner]], vectors[other]).clip(-1, 1)
    order = np.lexsort((other, -cosines, owner))
    chosen = order[np.searchsorted(owner[order], np.arange(len(rows)))[:, None] + np.arange(k)]
    return other[chosen], cosines[chosen]


def _require_fit(vectors: Vectors, rows: Array, similarities: Array) -> None:
    """The lists of another file, or of these faces in another order, would give a poor answer and no error."""
    n, k = similarities.shape
    if n < max(200, 4 * k) or not k:
        return
    random = np.random.default_rng(0)
    faces = random.choice(rows, min(len(rows), _SAMPLE), replace=False)
    by_chance = np.array([(vectors[random.integers(n, size=k)] @ vectors[face]).mean() for face in faces])
    if (similarities[faces].mean(axis=1) >= by_chance - 1e-6).mean() < _LEAST_BETTER:
        raise InvalidInput(
            "The listed neighbours are no closer than faces picked by chance. "
            "Check that the lists belong to these faces, in this order, and count from 0."
        )

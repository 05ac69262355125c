"""Finds the faces nearest a few queries, for search and live assignment. Needs only numpy."""

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import InvalidInput
from facegraph.neighbours.cells import CellIndex, Rows
from facegraph.vectors import Vectors

# About 12 ms at 512 values a face. Reading them from memory is the whole cost.
CANDIDATES = 30_000

# Gathered rows are multiplied while they are still in the core's own cache.
_GATHER_VALUES = 1 << 16
_MAX_SCORES = 1 << 23

Found = tuple[NDArray[np.int64], NDArray[np.float32]]
_Piece = tuple[Rows, NDArray[np.float32]]


def nearest_rows(
    vectors: Vectors,
    cells: CellIndex | None,
    queries: Vectors,
    k: int,
    *,
    candidates: int = CANDIDATES,
    least: float = -np.inf,
) -> Found:
    """The k nearest rows of each unit query and their cosines, nearest first, padded with row -1 and cosine -1.

    It reads the nearest cells until it has seen `candidates` rows, and every row that `cells` has not folded in. An
    all-zero row is an erased face, and is never returned. Nor is one whose cosine is under `least`.
    """
    vectors, queries = np.asarray(vectors), np.asarray(queries, np.float32)
    if queries.ndim != 2 or queries.shape[1] != vectors.shape[1]:
        raise InvalidInput(f"Queries must be rows of {vectors.shape[1]} values, but have the shape {queries.shape}.")
    rows, similarities = np.full((len(queries), k), -1, np.int64), np.full((len(queries), k), -1, np.float32)
    folded = min(cells.size, len(vectors)) if cells else 0
    unfolded = np.arange(folded, len(vectors))
    step = _MAX_SCORES // (len(unfolded) + (candidates if cells else 1)) + 1
    for start in range(0, len(queries), step):
        batch = queries[start : start + step]
        probed = _probe(vectors, cells, batch, max(candidates, k)) if cells else [[] for _ in batch]
        for at, (found, scores) in enumerate(zip(probed, batch @ vectors[folded:].T, strict=True), start):
            seen, seen_scores = (np.concatenate(column) for column in zip(*found, (unfolded, scores), strict=True))
            best = _best(vectors, seen, seen_scores, k, least)
            rows[at, : len(best)], similarities[at, : len(best)] = seen[best], seen_scores[best]
    return rows, similarities.clip(-1, 1)


def _probe(vectors: Vectors, cells: CellIndex, queries: Vectors, candidates: int) -> list[list[_Piece]]:
    """For each query, pieces of (rows, scores). A cell is read once for all the queries that want it."""
    sizes = np.diff(cells.starts)
    wanted = np.zeros((len(sizes), len(queries)), bool)
    for query, order in enumerate(np.argsort(-(queries @ cells.centroids.T))):
        wanted[order[: np.searchsorted(sizes[order].cumsum(), candidates) + 1], query] = True

    found: list[list[_Piece]] = [[] for _ in queries]
    step = _GATHER_VALUES // vectors.shape[1]
    for cell in np.flatnonzero(wanted.any(axis=1)).tolist():
        members, visitors = cells.members(cell), np.flatnonzero(wanted[cell])
        # The index may be newer than the caller's map of the vectors.
        members = members[members < len(vectors)]
        scores, columns = np.empty((len(members), len(visitors)), np.float32), queries[visitors].T
        for start in range(0, len(members), step):
            np.matmul(vectors.take(members[start : start + step], axis=0), columns, out=scores[start : start + step])
        for visitor, line in zip(visitors.tolist(), scores.T, strict=True):
            found[visitor].append((members, line))
    return found


def _best(
    vectors: Vectors, rows: NDArray[np.int64], scores: NDArray[np.float32], k: int, least: float
) -> NDArray[np.int64]:
    """The positions of the k highest scores, lowest row first among equals."""
    alive = scores >= least
    # An erased row scores exactly 0, so only such rows need a second look.
    zeros = np.flatnonzero(alive & (scores == 0))
    if len(zeros) and np.count_nonzero(scores > 0) < k:
        alive[zeros] = [vectors[row].any() for row in rows[zeros].tolist()]
    places = np.flatnonzero(alive)
    if len(places) > k > 0:
        places = places[scores[places] >= np.partition(scores[places], -k)[-k]]
    return places[np.lexsort((rows[places], -scores[places]))[:k]]

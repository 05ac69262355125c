"""How far each identity can be trusted, judged without labels from its members' neighbour lists.

The measures are those of Otto, Wang and Jain, "Clustering Millions of Faces by Identity". Distances are Euclidean
between unit vectors.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.metrics import MEASURES
from facegraph.metrics.purity import rank_identities
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels

Measures = dict[str, NDArray[np.number]]

_NEIGHBOURS = 50  # longer lists would change the measures with the method


def identity_quality(
    graph: FaceGraph, labels: Labels, strangers: float, inter: NDArray[np.float64] | None = None
) -> Measures:
    """Each of MEASURES, with one value for each label from 0 to the highest. A face labelled -1 is left out.

    `strangers` is the usual cosine between two people. For a part of a collection, give `inter` from the whole.
    """
    graph, labels = graph.nearest(_NEIGHBOURS), np.asarray(labels, np.int64)
    sizes = np.bincount(labels[labels >= 0])
    measures = _edge_measures(graph, labels, sizes, inter_connectivity(graph, labels) if inter is None else inter)
    measures["quality"], measures["distinct_size"] = rank_identities(graph, labels, strangers)
    return {name: measures[name] for name in MEASURES}


def inter_connectivity(graph: FaceGraph, labels: Labels) -> NDArray[np.float64]:
    """The one measure that counts other identities' lists too."""
    sizes = np.bincount(labels[labels >= 0])
    crossing = _crossing(np.asarray(graph.neighbours), min(graph.k, _NEIGHBOURS), labels.astype(np.int32), sizes)
    return crossing / max(int(np.count_nonzero(sizes)) - 1, 1)


def _edge_measures(graph: FaceGraph, labels: Labels, sizes: Labels, inter: NDArray[np.float64]) -> Measures:
    inner, outer = _sum_edges(np.asarray(graph.neighbours), np.asarray(graph.similarities), labels, sizes)
    inner_count, inner_sum, inner_max = inner
    outer_count, outer_sum, outer_min = outer
    # With no edge that leaves, all that is known is that strangers lie beyond the longest inner edge.
    enclosed = outer_count == 0
    compactness = inner_sum / np.maximum(inner_count, 1)
    isolation = np.where(enclosed, inner_max, outer_sum / np.maximum(outer_count, 1))
    intra = inner_count / np.maximum(sizes * (sizes - 1.0), 1)
    return {
        "compactness": compactness,
        "compactness_max": inner_max,
        "compactness_sum": inner_sum,
        "isolation": isolation,
        "isolation_min": np.where(enclosed, inner_max, outer_min),
        "isolation_sum": outer_sum,
        "separation": np.where(inner_count > 0, isolation - compactness, 0),
        "coverage": inner_count / np.maximum(inner_count + outer_count, 1),
        "intra_connectivity": intra,
        "inter_connectivity": inter,
        "modularisation_quality": intra - inter,
    }


@numba.njit(cache=True, nogil=True)
def _sum_edges(
    neighbours: NDArray[np.int32], similarities: NDArray[np.float32], labels: Labels, sizes: Labels
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Count, sum and extreme of the inner and of the outgoing distances."""
    inner, outer = np.zeros((3, len(sizes))), np.zeros((3, len(sizes)))
    outer[2] = 2
    for face in range(len(labels)):
        own = labels[face]
        if own < 0:
            continue
        for rank in range(neighbours.shape[1]):
            other = labels[neighbours[face, rank]]
            distance = np.sqrt(max(2.0 - 2.0 * similarities[face, rank], 0.0))
            if other == own:
                inner[0, own] += 1
                inner[1, own] += distance
                inner[2, own] = max(inner[2, own], distance)
            elif other >= 0:
                outer[0, own] += 1
                outer[1, own] += distance
                outer[2, own] = min(outer[2, own], distance)
    return inner, outer


@numba.njit(cache=True, nogil=True)
def _crossing(neighbours: NDArray[np.int32], k: int, labels: NDArray[np.int32], sizes: Labels) -> NDArray[np.float64]:
    """For each label, the summed shares of the possible edges to each other label."""
    crossing = np.zeros(len(sizes))
    for face, own in enumerate(labels):
        for rank in range(k if own >= 0 else 0):
            other = labels[neighbours[face, rank]]
            if other >= 0 and other != own:
                share = 0.5 / (sizes[own] * sizes[other])
                crossing[own] += share
                crossing[other] += share
    return crossing

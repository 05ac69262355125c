"""How likely each face is to be the person whom its identity mostly shows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.clustering.auto.identities import K
from facegraph.clustering.auto.network import shipped
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.parts import blocks
from facegraph.vectors import Labels, Vectors

_OWN = (
    "distance_to_identity",
    "nearest_inside",
    "nearest_outside",
    "last_listed",
    "distance_to_collection",
    "first_places_inside",
    "votes_inside",
    "popularity",
    "rarity",
    "rarity_over_outside",
    "nearest_over_match",
    "identity_over_match",
)
FEATURES = (*_OWN, *(f"identity_mean_{name}" for name in _OWN), "log_size", "inverse_size", "stranger_spread")
_BLOCK = 16_384
_LARGEST = 300  # where the training collections end
_MEAN_SAMPLE = 65_536


class Surroundings(NamedTuple):
    """What a part of a collection cannot tell about its own faces."""

    listings: NDArray[np.int32]  # how many lists each face is in
    mean: Vectors

    @classmethod
    def of(cls, graph: FaceGraph) -> "Surroundings":
        graph, listings = graph.nearest(K), np.zeros(graph.n, np.int32)
        for block in blocks(graph.n, graph.k):
            np.add.at(listings, graph.neighbours[block].ravel(), np.int32(1))
        sample = graph.vectors[:: graph.n // _MEAN_SAMPLE + 1]
        return cls(listings, sample.mean(axis=0, dtype=np.float64).astype(np.float32))


def confidence(
    graph: FaceGraph, labels: Labels, calibration: Calibration, around: Surroundings | None = None
) -> NDArray[np.float32]:
    """One probability a face, for any method's labels: 1 for a face alone, and 0 for the label -1."""
    result = (labels >= 0).astype(np.float32)
    rows, features = fit_features(graph, labels, calibration, around)
    for start in range(0, len(rows), _BLOCK):
        result[rows[start : start + _BLOCK]] = shipped("confidence")(features[start : start + _BLOCK])
    return result


def fit_features(
    graph: FaceGraph, labels: Labels, calibration: Calibration, around: Surroundings | None = None
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The faces that share their label with another, and their FEATURES."""
    _, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    rows = np.flatnonzero((labels >= 0) & (counts[numbers] > 1))
    features = np.empty((len(rows), len(FEATURES)), np.float32)
    if not len(rows):
        return rows, features
    graph = graph.nearest(K)
    _, owners, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    members = csr_array((np.ones(len(rows), np.float32), (owners, rows)), shape=(len(sizes), graph.n))
    sums, (listings, mean) = members @ np.asarray(graph.vectors), around or Surroundings.of(graph)
    popularity = np.log(0.1 + listings / graph.k)

    unit, spread = 1 - calibration.strangers, np.clip(calibration.spread, 0.04, 0.3)
    match, places = (1 - calibration.match) / unit, np.arange(graph.k)
    votes = 3 / (3 + places)

    def under(distance: NDArray[np.floating], usual: NDArray[np.floating] | float) -> NDArray[np.floating]:
        ratio = (np.maximum(usual, 0) + 0.02) / (np.maximum(distance, 0) + 0.02)
        return np.asarray(np.arcsinh(np.log(ratio) / spread / 3))

    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        faces, mates = rows[block], sizes[owners[block]] - 1
        vectors, listed = graph.vectors[faces], (1 - graph.similarities[faces]) / unit
        inside = labels[graph.neighbours[faces]] == labels[faces, None]
        own = (1 - (np.einsum("ij,ij->i", vectors, sums[owners[block]]) - 1) / mates) / unit
        nearest = np.minimum(listed.min(axis=1, where=inside, initial=np.inf), own)
        outside = listed.min(axis=1, where=~inside, initial=1)
        first = (inside & (places < mates[:, None])).sum(axis=1) / np.minimum(mates, graph.k)
        features[block, : len(_OWN)] = np.column_stack([
            own, nearest, outside, listed[:, -1], (1 - vectors @ mean) / unit, first, inside @ votes / votes.sum(),
            popularity[faces], under(own, 1.0), under(nearest, outside), under(nearest, match), under(own, match),
        ])  # fmt: skip
    # Far outside what it was trained on, a network's answer is arbitrary.
    np.clip(features[:, :5], 0, 1.6, out=features[:, :5])
    for column in range(len(_OWN)):
        features[:, len(_OWN) + column] = (np.bincount(owners, features[:, column]) / sizes)[owners]
    capped = np.minimum(sizes, _LARGEST)[owners]
    features[:, -3], features[:, -2], features[:, -1] = np.log(capped), 1 / capped, spread
    return rows, features

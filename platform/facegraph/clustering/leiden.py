"""Finds communities among the edges at or over the threshold, with igraph's Leiden algorithm.

It optimises the constant Potts model, since modularity would join more the larger the collection is.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

import igraph
import numpy as np
from scipy.sparse import triu

from facegraph.clustering.base import Clustering, accepted, renumbered, seed_setting, setting, undirected
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

K = 50

_GENERATOR = Lock()  # igraph has one for the whole process


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float
    resolution: float = setting(
        0.03, "Least share of a community's pairs that are edges.", low=0, high=1, choices=(0.003, 0.01, 0.03, 0.1, 0.3)
    )
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, max(settings.threshold, 1e-6))
    edges = triu(undirected(graph, used))
    network = igraph.Graph(graph.n, np.column_stack([edges.row, edges.col]))
    with seeded(settings.seed):
        found = network.community_leiden("CPM", weights=edges.data.astype(float), resolution=settings.resolution)
    return Clustering(renumbered(np.array(found.membership)), used)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _GENERATOR:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)

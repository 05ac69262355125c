"""Cells for a large collection, in regions, so that making and finding them costs a face the same at any size."""

from math import ceil

import numpy as np

from facegraph.neighbours import plan
from facegraph.neighbours.probing import Regions, nearest_cells
from facegraph.neighbours.recall import draw
from facegraph.neighbours.threads import map_in_threads
from facegraph.vectors import Vectors

_CELLS_A_REGION = 160
_TRAINING_FACES_A_REGION = 500
# Cells made region by region cut a person who lies on a border in two, and this mends most of that.
_SHARED_ROUNDS = 2


def train_cells(points: Vectors) -> tuple[Vectors, Regions]:
    """The cells' centroids, region by region, from a sample of the points."""
    cells = plan.cell_count(len(points))
    sample = points[draw(np.arange(len(points), dtype=np.int32), cells * plan.TRAINING_FACES_A_CELL)]
    count = ceil(cells / _CELLS_A_REGION)
    few = sample[draw(np.arange(len(sample), dtype=np.int32), count * _TRAINING_FACES_A_REGION)]
    middles = plan.k_means(few, count)
    region_of = plan.nearest_cells_of_many(sample, middles, 1).ravel()

    def train(region: int) -> Vectors:
        own = sample[region_of == region]
        return plan.k_means(own, ceil(len(own) * cells / len(sample)), nearest_cells) if len(own) else own

    trained = map_in_threads(train, range(count))
    centroids = np.concatenate(trained)
    regions = Regions(middles, np.repeat(np.arange(count, dtype=np.int32), list(map(len, trained))))
    for _ in range(_SHARED_ROUNDS):
        plan.move_centroids(centroids, sample, plan.nearest_cells_of_many(sample, centroids, 1, regions).ravel())
    return centroids, regions

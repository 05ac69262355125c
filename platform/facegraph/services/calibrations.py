"""The calibration that live assignment and search go by."""

import numpy as np

from facegraph import neighbours
from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.options import LEAST_K
from facegraph.services.deps import Deps
from facegraph.store.collection import Collection

_SAMPLE = 2000


def calibration_of(deps: Deps, collection: Collection) -> Calibration:
    """The last run's. Before the first run, one from the first faces that the collection has."""
    if collection.calibration:
        return Calibration.from_dict(collection.calibration)
    vectors = deps.folder(collection).vectors(min(collection.rows, _SAMPLE))
    graph = neighbours.find_neighbours(np.array(vectors[vectors.any(axis=1)]), LEAST_K)
    return calibrate(graph, collection.model)

"""The calibration that live assignment and search go by."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from facegraph import neighbours
from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.options import LEAST_K
from facegraph.services.core import Deps
from facegraph.store import Collection
from facegraph.store.vault import Folder

_SAMPLE = 2000


def calibration_of(deps: Deps, collection: Collection) -> Calibration:
    """The last run's. Before the first run, one from the first faces that the collection has."""
    if collection.calibration:
        return Calibration.from_dict(collection.calibration)
    file, rows = deps.folder(collection).vector_file, min(collection.rows, _SAMPLE)
    return _from_sample(file, collection.dimension or 0, rows, collection.model, collection.erasures)


@lru_cache(maxsize=256)
def _from_sample(file: Path, dimension: int, rows: int, model: str | None, _erasures: int) -> Calibration:
    """It costs a clustering, which each search must not repeat. Only an erasure changes a committed row."""
    vectors = Folder(file.parent, dimension, file.name).vectors(rows)
    graph = neighbours.find_neighbours(np.array(vectors[vectors.any(axis=1)]), LEAST_K)
    return replace(calibrate(graph, model), found=None)

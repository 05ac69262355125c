from functools import cache
from types import SimpleNamespace

import pytest

from facegraph.clustering.calibration import calibrate
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_graph
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import labelled


@pytest.fixture(scope="session")
def real(compiled_methods):
    """Clusters a shared file. `reach` scales the distance that the calibration would let an edge span."""

    @cache
    def prepared(file):
        vectors, truth = labelled(file)
        graph = find_neighbours(unit_rows(vectors, truth), 50)
        return graph, calibrate(graph), truth

    @cache
    def cluster(file, method="auto", reach=None):
        graph, calibration, truth = prepared(file)
        options = Options(method, reach and 1 - (1 - calibration.threshold) * reach)
        outcome = cluster_graph(graph, options, calibration=calibration)
        return SimpleNamespace(graph=graph, truth=truth, outcome=outcome, labels=outcome.labels)

    return cluster

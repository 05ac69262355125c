"""Compiles the inner loops of a run and of live assignment, on made-up faces.

numba keeps what it compiles, so this takes long only once. Left to the workers, it would hold up the first live face
for longer than most callers wait.
"""

from facegraph.clustering.calibration import calibrate
from facegraph.clustering.online import assign
from facegraph.clustering.options import LEAST_K, Options
from facegraph.clustering.pipeline import cluster_graph
from facegraph.ingest.synthetic import synthetic_faces
from facegraph.metrics.quality import identity_quality
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows

_FACES = 200


def compile_loops() -> None:
    vectors = unit_rows(synthetic_faces().embeddings[:_FACES])
    graph = find_neighbours(vectors, LEAST_K)
    calibration = calibrate(graph)
    labels = cluster_graph(graph, Options(), calibration=calibration).labels
    identity_quality(graph, labels, calibration.strangers)
    assign(vectors[1:], labels[1:], vectors[:1], calibration)


if __name__ == "__main__":
    compile_loops()

"""What the estimate and a spot check's draw cost among many faces, against searching and clustering them.

Usage: python benchmarks/accuracy_crowd.py PREFIX      PREFIX.npy and PREFIX.labels.txt, as from make_crowd.py

The draw's time leaves out reading each face's identity and finding 4,000 faces' neighbours.
"""

import sys
import time

import numpy as np

import facegraph
from facegraph.accuracy.pairs import Pool
from facegraph.clustering.options import Options
from facegraph.ingest.faces import Faces, NumberedIds
from facegraph.services.offline.study import cluster_faces


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main(prefix):
    vectors, truth = np.load(f"{prefix}.npy", mmap_mode="r"), np.loadtxt(f"{prefix}.labels.txt", dtype=np.int64)
    found, clustering = timed(lambda: cluster_faces(Faces(NumberedIds("", range(len(truth))), vectors), Options()))
    graph, rng = found.study.graph, np.random.default_rng(0)
    estimate, estimating = timed(lambda: found.estimate)
    given = graph.vectors, found.labels, np.zeros(graph.n, int), lambda rows: graph.neighbours[rows]
    _, drawing = timed(lambda: Pool(*given, rng).draw(0, 100, rng))
    scores = facegraph.evaluate(found.labels, truth)
    print(f"{graph.n:,} faces took {clustering:.1f} s of CPU to search and cluster.")
    print(f"The estimate took {estimating:.2f} s ({estimating / clustering:.1%}), and a draw {drawing:.2f} s.")
    print(f"True: {scores['pairwise_precision']:.2f} and {scores['pairwise_recall']:.2f}. {estimate.describe()}")


if __name__ == "__main__":
    main(sys.argv[1])

"""Times Chinese Whispers on lfw-dlib, from raw vectors to labels, against dlib's `chinese_whispers_clustering`.

python benchmarks/whispers.py

Both are called once on a few faces first, so neither is timed while it loads or compiles. dlib uses one core, and so
facegraph is held to one. It exits with 1 unless facegraph is ten times as fast, with neither F lower.

The neighbour search is in the time. dlib is the `dlib-bin` wheel, which has AVX and no BLAS, and it compares every
pair. The machine is a two-core x86-64 virtual one.
"""

import argparse
import sys
import time
from pathlib import Path

import dlib
import numpy as np
from threadpoolctl import threadpool_limits

from facegraph.clustering.options import Options
from facegraph.ingest.faces import Faces
from facegraph.metrics.scores import evaluate
from facegraph.services.offline.study import cluster_faces

FACES = Path(__file__).resolve().parents[2] / "shared" / "faces"


def measure(work, everyone, truth, repeats):
    """The median seconds, and the mean of each F."""
    work(everyone[:500])
    seconds, scores = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        labels = work(everyone)
        seconds.append(time.perf_counter() - started)
        scores.append(evaluate(labels, truth))
    return np.median(seconds), *(np.mean([one[key] for one in scores]) for key in ("pairwise_f", "bcubed_f"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cosine", type=float, default=0.95, help="facegraph's threshold")
    parser.add_argument("--distance", type=float, nargs="+", default=[0.44], help="dlib's, between raw vectors")
    arguments = parser.parse_args()
    vectors = np.load(FACES / "lfw-dlib.npy").astype(np.float32)
    truth = np.loadtxt(FACES / "lfw-dlib.labels.txt", dtype=np.int64)

    def ours(rows):
        faces = Faces([str(row) for row in range(len(rows))], rows)
        return cluster_faces(faces, Options("chinese-whispers", arguments.cosine)).labels

    with threadpool_limits(1):
        seconds, pairwise, bcubed = measure(ours, vectors, truth, 3)
    print("| | Seconds | Times facegraph's | Pairwise F | BCubed F |\n| --- | --- | --- | --- | --- |")
    print(f"| facegraph, cosine {arguments.cosine} | {seconds:.2f} | 1 | {pairwise:.3f} | {bcubed:.3f} |")
    converted, met = [dlib.vector(row) for row in vectors.tolist()], True
    for distance in arguments.distance:
        theirs = measure(
            lambda rows, limit=distance: dlib.chinese_whispers_clustering(rows, limit), converted, truth, 1
        )
        ratio = theirs[0] / seconds
        print(f"| dlib, distance {distance} | {theirs[0]:.2f} | {ratio:.1f} | {theirs[1]:.3f} | {theirs[2]:.3f} |")
        met &= ratio >= 10 and pairwise >= theirs[1] and bcubed >= theirs[2]
    sys.exit(not met)


if __name__ == "__main__":
    main()

"""Clusterings of the labelled files and of seeded parts of them, good and bad, for the other accuracy scripts."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facegraph.clustering.calibration import calibrate
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_graph
from facegraph.neighbours import FaceGraph, find_neighbours
from facegraph.vectors import unit_rows

SETS = ("lfw", "cfp", "pubfig", "yale", "orl")
FILES = [f"{name}-{model}" for name in SETS for model in ("dlib", "arc")]
# A method, and the distance that its edges may span as a share of the calibrated one.
WAYS = {
    "auto": ("auto", None),
    "infomap": ("infomap", 1.0),
    "strict": ("chinese-whispers", 0.8),
    "loose": ("chinese-whispers", 1.25),
    "chains": ("components", 0.95),
}
_PARTS = 10


@dataclass(frozen=True)
class Case:
    file: str
    part: int  # 0 for the whole file
    graph: FaceGraph
    truth: np.ndarray
    labels: dict  # for each of WAYS

    @property
    def set(self):
        return self.file.partition("-")[0]


def some_rows(truth, rng):
    """From 30 to 3,000 faces: some of the people, each with all their faces or a few."""
    sizes, wanted = np.bincount(truth), np.exp(rng.uniform(np.log(30), np.log(3000)))
    people = rng.permutation(np.flatnonzero(sizes >= min(rng.choice([1, 2, 5]), sizes.max())))
    tail, most = rng.choice([0, 0.3, 0.7]), rng.choice([10, 30, 100])
    rows = []
    for person in people:
        own = rng.permutation(np.flatnonzero(truth == person))
        rows.extend(own[: rng.integers(1, 3) if rng.random() < tail else most])
        if len(rows) >= wanted:
            break
    return np.sort(rows)


def make_case(folder, file, part):
    vectors, truth = np.load(folder / f"{file}.npy"), np.loadtxt(folder / f"{file}.labels.txt", dtype=np.int64)
    rows = some_rows(truth, np.random.default_rng([FILES.index(file), part])) if part else np.arange(len(truth))
    graph = find_neighbours(unit_rows(vectors[rows], rows), 50)
    calibration, labels = calibrate(graph), {}
    for way, (method, reach) in WAYS.items():
        threshold = reach and 1 - (1 - calibration.threshold) * reach
        labels[way] = cluster_graph(graph, Options(method, threshold), calibration=calibration).labels
    return Case(file, part, graph, truth[rows], labels)


def cases(arguments, parts=_PARTS):
    for file in FILES:
        for part in range(parts + 1):
            kept = arguments.cache and arguments.cache / f"{file}-{part}.pickle"
            if kept and kept.exists():
                yield pickle.loads(kept.read_bytes())
                continue
            case = make_case(arguments.folder, file, part)
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_bytes(pickle.dumps(case))
            yield case


def add_arguments(parser):
    parser.add_argument("--folder", type=Path, default=Path(__file__).resolve().parents[2] / "shared/faces")
    parser.add_argument("--cache", type=Path, help="a folder of your own, to keep the clusterings in between runs")

"""Scores every method and `quality` on the labelled faces.

python benchmarks/methods.py            every table
python benchmarks/methods.py quality    one of them
python benchmarks/methods.py --write    puts them in benchmarks/results

It reads five labelled sets from ../shared/faces, each embedded by dlib's ResNet and by an ArcFace-style model. A score
is the mean of pairwise F and BCubed F.

With no options, `k-means` and `spectral` are still told the number of people, and `auto` was trained on these sets. The
plain versions are compared at the best setting for each file's labels, over the ten files. "Tuned" is what `facegraph
tune` reaches with all of a file's labels.

The table of `quality` is over identities of three or more faces, with no options given. It shows the mean pairwise
precision of the top 100, the correlation of `quality` with precision, and the ROC AUC for finding the impure. For
separation on LFW, Otto, Wang and Jain report 0.979 and 0.46 for the first two.
"""

import argparse
import csv
import re
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from facegraph.clustering import online
from facegraph.clustering.calibration import calibrate
from facegraph.clustering.options import LEAST_K, Options, as_flags
from facegraph.clustering.pipeline import apply_method, needs_calibration
from facegraph.clustering.registry import METHODS
from facegraph.ingest.faces import Faces, NumberedIds
from facegraph.metrics.quality import identity_quality
from facegraph.metrics.scores import Table, evaluate, overall
from facegraph.neighbours import FaceGraph, find_neighbours
from facegraph.services.offline.study import Study
from facegraph.services.offline.tuning import neighbours_to_tune, tune
from facegraph.vectors import unit_rows
from tables import markdown

ROOT = Path(__file__).resolve().parents[1]
FACES = ROOT.parent / "shared" / "faces"
PAGE = ROOT / "benchmarks" / "results" / "methods.md"
FILES = [f"{name}-{model}" for name in ("lfw", "cfp", "pubfig", "yale", "orl") for model in ("dlib", "arc")]
BOTH_F = ("pairwise_f", "bcubed_f")


@cache
def truth_of(file):
    return np.loadtxt(FACES / f"{file}.labels.txt", dtype=np.int64)


@cache
def graph_of(file):
    return find_neighbours(unit_rows(np.load(FACES / f"{file}.npy")), max(method.k for method in METHODS.values()))


@cache
def calibration_of(file):
    return calibrate(graph_of(file).nearest(LEAST_K))


def labels_of(file, options):
    return apply_method(graph_of(file), options, calibration_of(file) if needs_calibration(options) else None).labels


def both_f(labels, truth):
    scores = evaluate(labels, truth)
    return np.array([scores[key] for key in BOTH_F])


def untuned():
    def score(method, file):
        people, knob = int(truth_of(file).max()) + 1, method.knobs.get("clusters")
        if knob and people > knob.high:
            return "–"
        options = Options(method.name, settings={"clusters": people} if knob else {})
        return overall(evaluate(labels_of(file, options), truth_of(file)))

    yield ["Method", *FILES, "Mean"]
    for method in METHODS.values():
        scores = [score(method, file) for file in FILES]
        yield [f"`{method.name}`", *scores, "–" if "–" in scores else float(np.mean(scores))]


def tuned():
    """It takes several minutes."""
    yield ["Method", "Options", *FILES, "Mean"]
    for method in ("rank-order", "facemap", "online"):
        options, scores = Options(method), []
        for file in FILES:
            vectors = graph_of(file).vectors
            study = Study(Faces(NumberedIds("", range(len(vectors))), vectors), neighbours_to_tune(options))
            trials = tune(study, options, truth_of(file))
            scores.append([trials[0].score, trials[-1].score])
        for title, row in zip(("Defaults", "Tuned"), np.transpose(scores), strict=True):
            yield [f"`{method}`", title, *row, row.mean()]


def reference_rows():
    """Each row of reference.csv for one of our methods: its method, file and options, and the two F scores."""
    with (FACES / "reference.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["method"].removesuffix("+merge") in METHODS]
    for row in rows:
        method, _, merge = row["method"].partition("+")
        settings = dict(re.findall(r"(\w+)[<>]?=([\d.]+)", row["setting"])) | ({"merge": True} if merge else {})
        threshold, k = settings.pop("cosine", None), settings.pop("k", None)
        options = Options(method, threshold and float(threshold), k and int(k), settings)
        yield row["method"], row["set"], options, np.array([float(row[key]) for key in BOTH_F])


def reference():
    found = {}
    for method, file, options, plain in reference_rows():
        found.setdefault(method, []).append([both_f(labels_of(file, options), truth_of(file)), plain])
    yield ["Method", "Mean score", "Plain version", "Largest shortfall in either F"]
    for method, pairs in found.items():
        ours, plain = np.swapaxes(pairs, 0, 1)
        yield [f"`{method}`", ours.mean(), plain.mean(), max(0.0, (plain - ours).max())]


def lfw():
    yield ["Options", "Pairwise F", "BCubed F"]
    for options in (
        Options("chinese-whispers", 0.95),
        Options("chinese-whispers", 0.95, settings={"merge": True}),
        Options("infomap", 0.95),
        Options("rank-order", settings={"distance": 0.15, "absorb": 1}),
        Options("rank-order", settings={"distance": 0.15}),
        Options("rank-order"),
        Options("rank-order", 0.95),
        Options("components", 0.95),
        Options("facemap", settings={"window": 20}),
        Options("facemap"),
        Options("facemap", 0.95),
    ):
        yield [f"`{as_flags(options)}`", *both_f(labels_of("lfw-dlib", options), truth_of("lfw-dlib"))]


def online_in_three_orders(file):
    graph, found = graph_of(file).nearest(online.K), []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(graph.n)
        neighbours = np.argsort(order).astype(np.int32)[graph.neighbours[order]]
        shuffled = FaceGraph(graph.vectors[order], neighbours, graph.similarities[order])
        labels = apply_method(shuffled, Options("online"), calibration_of(file)).labels
        found.append(both_f(labels, truth_of(file)[order]))
    return np.array(found)


def online_after_half(file, half_of):
    """`auto` clusters half of the "people" or "faces", and the rest are placed. Gives labels, and who was placed."""
    vectors, truth, rng = graph_of(file).vectors, truth_of(file), np.random.default_rng(0)
    old = (rng.random(truth.max() + 1) < 0.5)[truth] if half_of == "people" else rng.random(len(truth)) < 0.5
    seeds = find_neighbours(vectors[old], LEAST_K)
    calibration = calibrate(seeds)
    labels = np.empty(len(truth), np.int64)
    labels[old] = apply_method(seeds, Options(), calibration).labels
    labels[~old] = online.assign(vectors[old], labels[old], vectors[~old], calibration)
    return labels, ~old


def streams():
    def pair(scores):
        return " / ".join(f"{score:.3f}" for score in scores)

    files = FILES[:2]
    orders = [online_in_three_orders(file) for file in files]
    yield ["Pairwise F / BCubed F", *files]
    yield ["Worst of three input orders", *(pair(found.min(axis=0)) for found in orders)]
    yield ["Best of the three", *(pair(found.max(axis=0)) for found in orders)]
    for half_of in ("people", "faces"):
        title = f"All faces, after a run on half of the {half_of} and live assignment of the rest"
        yield [title, *(pair(both_f(online_after_half(file, half_of)[0], truth_of(file))) for file in files)]
    yield ["`auto` on all faces", *(pair(both_f(labels_of(file, Options()), truth_of(file))) for file in files)]


def ranking(file, options):
    """How well `quality` foretells pairwise precision, over the identities of three or more faces."""
    labels = labels_of(file, options)
    measures = identity_quality(graph_of(file), labels, calibration_of(file).strangers)
    table = Table.of(labels, truth_of(file))
    large = table.cluster_sizes >= 3
    precision, quality = table.right_pairs()[large] / table.judged_pairs()[large], measures["quality"][large]
    found = {"identities": len(precision), "impure": int((precision < 1).sum())}
    if len(precision) > 100:
        found["top"] = precision[np.argsort(-quality)[:100]].mean()
    if 0 < found["impure"] < len(precision):
        found["correlation"] = np.corrcoef(quality, precision)[0, 1]
        found["auc"] = roc_auc_score(precision == 1, quality)
        found["separation"] = roc_auc_score(precision == 1, measures["separation"][large])
    return found


def quality():
    keys = ("identities", "impure", "top", "correlation", "auc", "separation")
    yield ["File", "Method", "Identities", "Impure", "Top 100's precision", "Correlation", "AUC", "Separation's AUC"]
    for file in FILES:
        for method in ("auto", "infomap"):
            found = ranking(file, Options(method))
            yield [file, f"`{method}`", *(found.get(key, "–") for key in keys)]


TABLES = {table.__name__: table for table in (untuned, tuned, reference, lfw, streams, quality)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"any of: {', '.join(TABLES)}")
    parser.add_argument("--write", action="store_true", help="replace the tables in benchmarks/results/methods.md")
    arguments = parser.parse_args()
    for name in arguments.tables:
        table, mark = markdown(*TABLES[name]()), f"<!-- table: {name} -->\n"
        print(mark + table, flush=True)
        if arguments.write:
            before, after = PAGE.read_text("utf-8").split(mark)
            PAGE.write_text(before + mark + table + re.sub(r"\A(\|.*\n)*", "", after), "utf-8")


if __name__ == "__main__":
    main()

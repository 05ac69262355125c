"""Scores `auto`, its calibration and `confidence`.

python benchmarks/auto.py                   every table but `model-left-out` and `crowd`
python benchmarks/auto.py model-left-out    trains without each model, unless the work folder has the weights
python benchmarks/auto.py crowd --crowd PREFIX...    on what ../shared/tools/make_crowd.py wrote

It reads the labelled files in ../shared/faces: five public sets, each embedded by two models. The score is the mean of
pairwise F and BCubed F. "Tuned" means at the setting chosen with that file's own labels. The best single tuned method,
average linkage, scores 0.829.

`set-left-out` and `model-left-out` use networks that owe nothing to one set (both its files), or to one model: it is
also left out of the networks that chose their examples. The weights without each set are in `benchmarks/left_out`, and
a test holds their scores.

The bursts are synthetic: a real face plus noise, at five strengths. `pubfig` has some wrong labels, and too few people
for 500 strangers.

Confidence error is the expected calibration error in ten bins, over faces that are not alone. For the columns on
search, a fifth of the people and a tenth of the other faces are kept back and then searched for.

`crowd` scores LFW's 13,233 real faces among synthetic ones. Its times are from one thread of a busy AMD EPYC, so go by
the ratio. `infomap` is given its threshold; without one it first runs `auto` to find it.

auto_train.py, which trains the networks, draws about 2,000 seeded collections: long tails, albums of look-alikes,
strangers, bursts and crowds. A quarter are synthetic. Most of the rest pass through an imitation of another model, by
projection, noise, an offset or a blend of the two real ones. Many also get imitated troubles: poses and lights that all
people share, heaps of junk, edited copies, and people whose look changes.

Examples are the merges met while clustering those collections. The network that does so has seen only synthetic faces
and the collection's own file, so a set can be left out by dropping its examples. Last, the new network clusters
collections that it may see, and learns from its own mistakes.
"""

import argparse
import csv
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import ortho_group
from sklearn.metrics import roc_auc_score

from auto_collections import FACES, MODEL_NAMES, MODELS, SETS, draw_people, labelled, with_bursts
from auto_examples import in_majority
from auto_train import WORK, folder_of, train
from facegraph.clustering.auto import K, network
from facegraph.clustering.calibration import calibrate
from facegraph.clustering.confidence import confidence
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import apply_method, cluster_graph
from facegraph.metrics.purity import rank_identities
from facegraph.metrics.scores import Table, evaluate, overall
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from tables import markdown

FILES = [(name, model) for name in SETS for model in MODELS]
SEEDS = range(5)


def table(title, header, rows, mean=False):
    rows = list(rows)
    if mean:
        columns = list(zip(*rows, strict=True))[1:]
        rows.append(["**Mean**", *(np.nanmean(one) if isinstance(one[0], float) else "" for one in columns)])
    print(f"\n### {title}\n\n{markdown(header, *rows).replace('| nan ', '| – ')}", end="", flush=True)


@cache
def graph_of(name, model):
    return find_neighbours(labelled(name, model)[0], 80)


@cache
def outcome_of(name, model):
    return cluster_graph(graph_of(name, model), Options())


def run(vectors, model=None):
    return cluster_graph(find_neighbours(vectors, K), Options(model=model))


def score(outcome, truth):
    return float(overall(evaluate(outcome.labels, truth)))


def tuned(name, model, method=None):
    """The score of a method, or of the best one, at the setting chosen with the file's labels."""
    with (FACES / "reference.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["set"] == f"{name}-{model}"]
    return max(
        (float(row["pairwise_f"]) + float(row["bcubed_f"])) / 2 for row in rows if method in (None, row["method"])
    )


def calibration_error(graph, outcome, truth):
    """Over faces that are not alone: the mean gap between confidence and truth in ten bins, and both as arrays."""
    grouped = np.bincount(outcome.labels)[outcome.labels] > 1
    stated = confidence(graph, outcome.labels, outcome.calibration)[grouped]
    right = in_majority(outcome.labels, truth)[grouped]
    return float(np.abs(np.bincount((stated * 9.999).astype(int), stated - right)).sum() / len(stated)), stated, right


def files(_):
    def row(name, model):
        scores = evaluate(outcome_of(name, model).labels, labelled(name, model)[1])
        found = f"{outcome_of(name, model).labels.max() + 1:,} of {labelled(name, model)[1].max() + 1:,}"
        return f"{name}-{model}", scores["pairwise_f"], scores["bcubed_f"], overall(scores), tuned(name, model), found

    header = ["File", "Pairwise F", "BCubed F", "Score", "Best tuned method", "Identities of people"]
    table("The ten files", header, (row(*file) for file in FILES), mean=True)


@contextmanager
def weights_from(folder):
    shipped, network.WEIGHTS = network.WEIGHTS, folder
    network.shipped.cache_clear()
    try:
        yield
    finally:
        network.WEIGHTS = shipped
        network.shipped.cache_clear()


def quality_auc(graph, outcome, truth):
    """How well `quality` tells pure identities from mixed, among those of three or more faces. NaN if none is mixed."""
    quality = rank_identities(graph.nearest(K), outcome.labels, outcome.calibration.strangers)[0]
    counted = Table.of(outcome.labels, truth)
    large = counted.cluster_sizes >= 3
    pure = (counted.right_pairs() == counted.judged_pairs())[large]
    return float("nan") if pure.all() else float(roc_auc_score(pure, quality[large]))


def figures_without(part, name, model, work=WORK):
    """A file's score, confidence error and quality AUC, under weights that owe nothing to its set or its model."""
    folder = folder_of(work, part)
    with weights_from(folder if (folder / "merge.json").exists() else train(work, part)):
        graph, truth = graph_of(name, model), labelled(name, model)[1]
        outcome = cluster_graph(graph, Options())
        return score(outcome, truth), calibration_error(graph, outcome, truth)[0], quality_auc(graph, outcome, truth)


def left_out(title, side, work):
    rows = [("-".join(file), tuned(*file), *figures_without(file[side], *file, work)) for file in FILES]
    table(title, ["File", "Best tuned method", "Score", "Confidence error", "Quality AUC"], rows, mean=True)


def set_left_out(arguments):
    left_out("Each set left out", 0, arguments.work)


def model_left_out(arguments):
    left_out("Each model left out", 1, arguments.work)


def odd_collection(shape, name, model, seed):
    vectors, truth = labelled(name, model)
    rng = np.random.default_rng(seed)
    rows = draw_people(truth, SHAPES[shape], rng)
    if "bursts" in shape:
        gap = (1 - float(np.median(vectors[:300] @ vectors[300:600].T))) * (0.002, 0.01, 0.03, 0.06, 0.12)[seed]
        return with_bursts(vectors[rows], truth[rows], 5, 100, gap, rng)
    return vectors[rows], truth[rows]


SHAPES = {
    "50 faces of 10 people": [5] * 10,
    "5 people, 100 faces each": [100] * 5,
    "40 people, 5 bursts of 100 copies": [8] * 40,
    "A family: 150, 20, 10 and 5 faces": [150, 20, 10, 5],
    "3 people, 2 faces each": [2] * 3,
    "One person, 200 faces": [200],
    "500 strangers (share left alone)": [1] * 500,
}


def odd(_):
    def cell(shape, name, model, named):
        if "strangers" in shape and name != "lfw":
            return ""
        scores, warned = [], 0
        for seed in SEEDS:
            vectors, truth = odd_collection(shape, name, model, seed)
            outcome = run(vectors, MODEL_NAMES[model] if named else None)
            alone = np.mean(np.bincount(outcome.labels)[outcome.labels] == 1)
            scores.append(alone if "strangers" in shape else score(outcome, truth))
            warned += bool(outcome.warnings)
        return f"{np.mean(scores):.3f}" + f" ({warned} warned)" * bool(warned)

    sources = [(name, model) for name in ("lfw", "pubfig") for model in MODELS]
    cases = [(shape, False) for shape in SHAPES] + [(shape, True) for shape in list(SHAPES)[-3:]]
    rows = (
        (shape + ", `--model`" * named, *(cell(shape, *source, named) for source in sources)) for shape, named in cases
    )
    table("Odd collections, mean of five seeds", ["Collection", *map("-".join, sources)], rows)


def stayed(before, after):
    """The share of faces that keep their cluster, with clusters matched one to one, largest overlap first."""
    overlaps = csr_array((np.ones(len(before)), (before, after))).tocoo()
    old, new, kept = set(), set(), 0
    for at in np.argsort(-overlaps.data):
        if overlaps.row[at] not in old and overlaps.col[at] not in new:
            old.add(overlaps.row[at])
            new.add(overlaps.col[at])
            kept += overlaps.data[at]
    return float(kept / len(before))


def steadiness(_):
    def row(name, model):
        (vectors, truth), whole = labelled(name, model), outcome_of(name, model)
        order = np.random.default_rng(0).permutation(len(truth))
        rotated = run(unit_rows(vectors @ ortho_group.rvs(vectors.shape[1], random_state=0)))
        moves = score(rotated, truth), score(run(vectors[order]), truth[order])
        part = run(vectors[: len(truth) * 9 // 10]).labels
        kept = stayed(part, whole.labels[: len(part)])
        return f"{name}-{model}", *(f"{abs(move - score(whole, truth)):.4f}" for move in moves), kept

    header = ["File", "Score moves, rotated", "Score moves, shuffled", "Faces that stay, from 90% to all"]
    table("Steadiness", header, (row(*file) for file in FILES))


def thresholds(_):
    def row(name, model):
        calibration, truth = outcome_of(name, model).calibration, labelled(name, model)[1]
        yield from (f"{name}-{model}", f"{calibration.threshold:.3f}")
        for method in ("chinese-whispers", "infomap"):
            outcome = cluster_graph(graph_of(name, model), Options(method=method), calibration=calibration)
            yield from (score(outcome, truth), tuned(name, model, method))

    header = ["File", "Threshold", "`chinese-whispers`", "tuned", "`infomap`", "tuned"]
    table("Other methods with no threshold", header, (list(row(*file)) for file in FILES), mean=True)


def probabilities(_):
    def row(name, model):
        vectors, truth = labelled(name, model)
        error, stated, right = calibration_error(graph_of(name, model), outcome_of(name, model), truth)
        ranking = f"{roc_auc_score(right == 1, stated):.3f}" if right.min() < 1 else ""
        # A fifth of the people and a tenth of the other faces are kept back, and then searched for.
        rng = np.random.default_rng(0)
        asked = (rng.random(truth.max() + 1) < 0.2)[truth] | (rng.random(len(truth)) < 0.1)
        products = vectors[asked] @ vectors[~asked].T
        matched = run(vectors[~asked]).calibration.probability(products.max(axis=1)) >= 0.5
        present = np.isin(truth[asked], truth[~asked])
        hit = matched & (truth[~asked][products.argmax(axis=1)] == truth[asked])
        return f"{name}-{model}", error, ranking, float(hit[present].mean()), float(1 - matched[~present].mean())

    header = ["File", "Confidence error", "Confidence AUC", "Known faces matched", "Strangers refused"]
    table("Confidence and search", header, (row(*file) for file in FILES), mean=True)


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def crowd(arguments):
    """Infomap gets the threshold that `auto` read, and is not charged for reading it."""

    def row(prefix):
        graph, search = timed(find_neighbours, unit_rows(np.load(f"{prefix}.npy", mmap_mode="r")), K)
        calibration, reading = timed(calibrate, graph)
        ours, own = timed(apply_method, graph, Options(), calibration)
        theirs, peer = timed(apply_method, graph, Options(method="infomap"), calibration)
        real, everyone = (np.loadtxt(f"{prefix}.{kind}.txt", int) for kind in ("real", "labels"))
        yield from (prefix.name, f"{graph.n:,}")
        yield from (evaluate(found.labels, real)["pairwise_f"] for found in (ours, theirs))
        yield from (score(ours, everyone), *(f"{seconds:.1f}" for seconds in (search, reading + own, peer)))
        yield f"{(search + reading + own) / (search + peer):.2f}"

    for method in ("auto", "infomap"):  # compiles the kernels, which an installation does once
        cluster_graph(graph_of("lfw", "arc"), Options(method=method, threshold=0.1))
    header = ["Crowd", "Faces", "Pairwise F, real faces", "`infomap`'s", "Score, all faces"]
    header += ["Search, s", "`auto`, s", "`infomap`, s", "Time over `infomap`'s, search included"]
    table("In a synthetic crowd", header, (list(row(prefix)) for prefix in arguments.crowd))


TABLES = {
    one.__name__.replace("_", "-"): one
    for one in (files, odd, steadiness, thresholds, probabilities, set_left_out, model_left_out, crowd)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=list(TABLES)[:-2], help=f"any of: {', '.join(TABLES)}")
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--crowd", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    for title in arguments.tables:
        TABLES[title](arguments)

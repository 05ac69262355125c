"""Trains the two networks behind `auto` and `confidence`.

    python benchmarks/auto_train.py                  the shipped weights, from all sets and models
    python benchmarks/auto_train.py --without cfp    a pair that never saw a set or a model, for benchmarks/auto.py

The drawn collections take about 3 GB in the work folder, and later runs reuse them.
"""

import argparse
import pickle
import sys
from pathlib import Path

import numpy as np
import platformdirs
from scipy.sparse import csr_array
from sklearn.neural_network import MLPClassifier

from auto_collections import MODELS, SETS, training_collection
from facegraph.clustering import chinese_whispers, confidence
from facegraph.clustering.auto import features
from facegraph.clustering.auto.copies import distinct_faces
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.identities import K, find_identities
from facegraph.clustering.auto.network import WEIGHTS, Network
from facegraph.clustering.auto.reading import read_calibration
from facegraph.clustering.auto.rounds import merge_in_rounds
from facegraph.clustering.base import accepted, components
from facegraph.neighbours import find_neighbours

WORK = platformdirs.user_cache_path("facegraph-benchmarks") / "auto"
# Each network clusters the next batch of collections, and so shows the one after it the mistakes to mend.
BATCHES = (range(100), range(100, 300), range(300, 700), range(700, 1300))
CONFIDENCE_BATCH = range(300)


def drawn(seeds, work, without):
    """For each seed: the seed, the collection, its graph, and its faces as the rounds see them."""
    for seed in seeds:
        path = work / "collections" / f"{seed}.pickle"
        if not path.exists():
            rng = np.random.default_rng(seed)
            collection = training_collection(SETS, MODELS, rng)
            graph = find_neighbours(collection.vectors, K if rng.random() < 0.88 else int(rng.integers(3, 40)))
            distinct = distinct_faces(graph, collection.known_scale)
            faces = describe_faces(graph, distinct) if len(distinct.rows) > 1 else None
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps((collection, graph, faces)))
        collection, graph, faces = pickle.loads(path.read_bytes())
        if faces and without not in collection.sources:
            yield seed, collection, graph, faces


def merge_examples(faces, truth, network, rng):
    """Features, the share of true pairs, and a weight, for a sample of the merges met while clustering."""
    met = []
    boldness = rng.choice([1, 1, 1.5, 3])  # Merging too readily shows what a spoilt cluster looks like.

    def judge(merges, labels, smaller, larger):
        if not len(merges):
            return np.zeros(0)
        people, sizes = csr_array((np.ones(len(labels), np.float32), (labels, truth))), np.bincount(labels)
        share = people[smaller].multiply(people[larger]).sum(axis=1) / sizes[smaller] / sizes[larger]
        if network:
            score = network(merges)
        else:  # The first teacher is half the truth and half the distance.
            score = (share * rng.uniform(0.45, 0.75, len(share)) + 0.6 * (1.6 - 2 * merges[:, 0]).clip(0, 1)).clip(0, 1)
        met.append((merges, share, sizes[smaller] ** 0.75 * (1 + 0.4 * np.log(sizes[larger])), score))
        return score * boldness / (score * boldness + 1 - score)

    merge_in_rounds(faces, judge)
    merges, share, weight, score = map(np.concatenate, zip(*met, strict=True))
    weight *= 40 * len(truth) ** 0.55 / weight.sum()
    # Most merges are easy. Keeping fewer of those, with more weight, saves time and leaves the odds as they are.
    odds = np.minimum(weight * (np.minimum(0.12 + 3 * np.abs(score - share), 1) if network else 0.5), 1)
    kept = rng.random(len(odds)) < odds
    return merges[kept], share[kept], (weight / odds)[kept]


def in_majority(labels, truth):
    """1 for a face whose person is the commonest in its cluster, shared out where several tie."""
    cells, cell, counts = np.unique(labels * (truth.max() + 1) + truth, return_inverse=True, return_counts=True)
    cluster, most = cells // (truth.max() + 1), np.zeros(labels.max() + 1)
    np.maximum.at(most, cluster, counts)
    top = counts == most[cluster]
    return (top / np.bincount(cluster, top)[cluster])[cell]


def confidence_examples(collection, graph, network, rng):
    """The faces of `auto`'s clusters, and of other methods' at thresholds that may be poor."""
    found = find_identities(graph, collection.known_scale, network=network)
    calibration = read_calibration(graph, found, None)
    loose, tight = 1 - (1 - calibration.threshold) * rng.uniform([0.9, 0.75], [1.35, 1.05])
    whispered = chinese_whispers.cluster(graph, chinese_whispers.Settings(threshold=loose)).labels
    for labels, worth in ((found.labels, 1), (whispered, 0.25), (components(graph, accepted(graph, tight)), 0.1)):
        rows, values = confidence.fit_features(graph, labels, calibration)
        kept = rng.permutation(len(rows))[: int(worth * 8 * len(rows) ** 0.6)]
        yield values[kept], in_majority(labels.astype(np.int64), collection.truth)[rows[kept]], np.ones(len(kept))


def fit(names, examples, layers, epochs):
    values, share, weight = map(np.concatenate, zip(*examples, strict=True))
    mean, deviation = values.mean(axis=0), values.std(axis=0) + 1e-3
    # The classifier takes no shares, so an example in between goes in as both a yes and a no.
    yes, no = share > 0.02, share < 0.98
    values = (np.vstack([values[yes], values[no]]) - mean) / deviation
    weight = np.append((weight * share)[yes], (weight * (1 - share))[no]).astype(np.float32)
    answers = np.arange(len(values)) < yes.sum()
    model = MLPClassifier(layers, alpha=0.03, batch_size=1024, learning_rate_init=4e-3, random_state=0)
    rng, mean_weights = np.random.default_rng(0), None
    for epoch in range(epochs):
        # Noise keeps the network from leaning on the fine detail of any one feature.
        noisy = values + NOISE * rng.standard_normal(values.shape, np.float32)
        model.partial_fit(noisy, answers, classes=[False, True], sample_weight=weight / weight.mean())
        # The mean of the later epochs' weights is steadier than the last.
        now, seen = [*model.coefs_, *model.intercepts_], max(epoch - epochs // 2 + 1, 1)
        mean_weights = [old + (new - old) / seen for old, new in zip(mean_weights or now, now, strict=True)]
    weights, biases = mean_weights[: len(layers) + 1], mean_weights[len(layers) + 1 :]
    weights[0], biases[0] = weights[0] / deviation[:, None], biases[0] - (mean / deviation) @ weights[0]
    print(f"Fitted {len(values):,} examples, loss {model.loss_:.4f}", file=sys.stderr)
    return Network(names, tuple(zip(weights, biases, strict=True)))


NOISE = 0.05


def train_merge(work, without):
    network, examples = None, []
    for batch in BATCHES:
        for seed, collection, _, faces in drawn(batch, work, without):
            examples.append(merge_examples(faces, collection.truth[faces.rows], network, np.random.default_rng(seed)))
        network = fit(features.FEATURES, examples, (64, 32), 24 if batch is BATCHES[-1] else 10)
    return network


def train_confidence(work, without, merge):
    examples = []
    for seed, collection, graph, _ in drawn(CONFIDENCE_BATCH, work, without):
        examples += confidence_examples(collection, graph, merge, np.random.default_rng(seed))
    return fit(confidence.FEATURES, examples, (32, 16), 20)


def train(work, without=None):
    """The folder that holds the two networks."""
    folder = work / f"without-{without}" if without else WEIGHTS
    merge = train_merge(work, without)
    fits = train_confidence(work, without, merge)
    folder.mkdir(parents=True, exist_ok=True)
    merge.save(folder / "merge.json")
    fits.save(folder / "confidence.json")
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--without", choices=SETS + MODELS)
    parser.add_argument("--work", type=Path, default=WORK)
    print(train(**vars(parser.parse_args())))

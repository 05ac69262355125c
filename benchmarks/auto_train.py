"""Trains the two networks behind `auto` and `confidence`.

    python benchmarks/auto_train.py                  the shipped weights, from all sets and models
    python benchmarks/auto_train.py --without cfp    a pair fitted with no face of a set or a model, for auto.py

The work folder keeps about 2 GB of collections and examples for later runs. Empty it after changing how either is made.
"""

import argparse
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
from scipy.sparse import csr_array
from sklearn.neural_network import MLPClassifier

from auto_collections import MODELS, SETS, album_collection, training_collection
from facegraph.clustering import chinese_whispers, confidence
from facegraph.clustering.auto import features
from facegraph.clustering.auto.copies import distinct_faces
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.identities import K, find_identities
from facegraph.clustering.auto.network import WEIGHTS, Network
from facegraph.clustering.auto.reading import read_calibration
from facegraph.clustering.auto.rounds import merge_in_rounds
from facegraph.clustering.base import accepted, components
from facegraph.neighbours import find_neighbours, workshop_for

WORK = platformdirs.user_cache_path("facegraph-benchmarks") / "auto"
# Each network clusters the next batch of collections, and so shows the one after it the mistakes to mend.
BATCHES = (range(80), range(80, 250), range(250, 520), range(520, 900), range(900, 1400))
ALBUMS = BATCHES[-1]
CONFIDENCE_BATCH = range(640, 960)
MERGE_LAYERS = (64, 32)
NOISE = 0.05


def kept_in(path, make):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def drawn(seeds, work):
    """For each seed: a collection, its graph, and a generator for sampling from it."""

    def draw(seed):
        rng = np.random.default_rng(seed)
        collection = (album_collection if seed in ALBUMS else training_collection)(SETS, MODELS, rng)
        return collection, find_neighbours(collection.vectors, K if rng.random() < 0.88 else int(rng.integers(3, 40)))

    for seed in seeds:
        yield *kept_in(work / "collections" / f"{seed}.pickle", partial(draw, seed)), np.random.default_rng(seed)


def merge_examples(collection, graph, network, rng):
    """Features, the share of true pairs, and a weight, for a sample of the merges met while clustering."""
    distinct, met = distinct_faces(graph, collection.known_scale), []
    if len(distinct.rows) < 2:
        return
    truth = collection.truth[distinct.rows]
    person_sizes = np.bincount(truth)[truth]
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
        # A merge matters by the size that the larger cluster will reach, even while it is one face.
        reach = np.bincount(labels, person_sizes)[larger] / sizes[larger]
        met.append((merges, share, sizes[smaller] ** 0.75 * (1 + 0.4 * np.log(reach)), score))
        return score * boldness / (score * boldness + 1 - score)

    shop = workshop_for(graph)
    merge_in_rounds(shop, describe_faces(shop, "auto", graph, distinct), judge)
    merges, share, weight, score = map(np.concatenate, zip(*met, strict=True))
    weight *= 40 * len(truth) ** 0.55 / weight.sum()
    # Most merges are easy. Keeping fewer of those, with more weight, saves time and leaves the odds as they are.
    odds = np.minimum(weight * (np.minimum(0.1 + 4 * np.abs(score - share), 3) if network else 0.5), 1)
    kept = rng.random(len(odds)) < odds
    yield merges[kept], share[kept], (weight / odds)[kept]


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


def fit(names, met, layers, epochs, without=None):
    examples = [one for sources, one in met if without not in sources]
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


def gathered(seeds, work, examples_of, network):
    """Examples, each with the sets and models that it came from."""
    return [
        (collection.sources, examples)
        for collection, graph, rng in drawn(seeds, work)
        for examples in examples_of(collection, graph, network, rng)
    ]


def train_merge(work, without=None):
    """Every fold shares the examples, so what is left out still had a say in which merges of the rest were met."""

    def gather():
        network, met = None, []
        for batch in BATCHES:
            if met:
                network = fit(features.FEATURES, met, MERGE_LAYERS, 10)
            met += gathered(batch, work, merge_examples, network)
        return met

    return fit(features.FEATURES, kept_in(work / "merge.pickle", gather), MERGE_LAYERS, 24, without)


def train(work, without=None):
    """The folder that holds the two networks."""
    folder = work / f"without-{without}" if without else WEIGHTS
    folder.mkdir(parents=True, exist_ok=True)
    train_merge(work, without).save(folder / "merge.json")
    merge = Network.load(WEIGHTS / "merge.json")
    met = kept_in(work / "confidence.pickle", partial(gathered, CONFIDENCE_BATCH, work, confidence_examples, merge))
    fit(confidence.FEATURES, met, (32, 16), 20, without).save(folder / "confidence.json")
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--without", choices=SETS + MODELS)
    parser.add_argument("--work", type=Path, default=WORK)
    print(train(**vars(parser.parse_args())))

"""What the networks learn from: the merges, faces and identities met in clustering one labelled collection."""

import numpy as np
from scipy.sparse import csr_array

from facegraph.clustering import chinese_whispers, confidence
from facegraph.clustering.auto.copies import distinct_faces
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.identities import find_identities
from facegraph.clustering.auto.reading import read_calibration
from facegraph.clustering.auto.rounds import merge_in_rounds
from facegraph.clustering.base import accepted, components
from facegraph.metrics import purity
from facegraph.metrics.scores import Table
from facegraph.neighbours import workshop_for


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


def judged_examples(collection, graph, network, rng):
    """Examples by network, from `auto`'s clusters, and from other methods' at thresholds that may be poor."""
    found = find_identities(graph, collection.known_scale, network=network)
    calibration, truth = read_calibration(graph, found, None), collection.truth
    loose, tight = 1 - (1 - calibration.threshold) * rng.uniform([0.9, 0.75], [1.35, 1.05])
    whispered = chinese_whispers.cluster(graph, chinese_whispers.Settings(threshold=loose)).labels
    for labels, worth in ((found.labels, 1), (whispered, 0.25), (components(graph, accepted(graph, tight)), 0.1)):
        labels = labels.astype(np.int64)
        rows, values = confidence.fit_features(graph, labels, calibration)
        kept = rng.permutation(len(rows))[: int(worth * 8 * len(rows) ** 0.6)]
        faces = values[kept], in_majority(labels, truth)[rows[kept]], np.ones(len(kept))

        (signs, distinct), table = purity.warning_signs(graph, labels, calibration.strangers), Table.of(labels, truth)
        several, pure = distinct > 1, table.right_pairs() == table.judged_pairs()
        weight = worth * np.where(distinct[several] > 2, 1, 0.3) / max(several.sum(), 1) ** 0.25
        yield {"confidence": faces, "purity": (signs, pure[several].astype(float), weight)}

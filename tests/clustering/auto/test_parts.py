"""The compiled sums against their definitions, and the weights against the features."""

from collections import defaultdict

import numpy as np
import pytest

from facegraph.clustering import confidence
from facegraph.clustering.auto import features
from facegraph.clustering.auto.clusters import Clusters, describe_clusters
from facegraph.clustering.auto.copies import distinct_faces, distinct_lists
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.limits import in_a_crowd
from facegraph.clustering.auto.links import CANDIDATES, CLOSEST, IN, OPEN_IN, OPEN_OUT, OUT
from facegraph.clustering.auto.network import Network, shipped
from facegraph.clustering.auto.partition import alone, arriving_at_clusters, merged
from facegraph.clustering.auto.scale import measure_scale
from facegraph.metrics import purity
from facegraph.neighbours import find_neighbours, workshop_for
from facegraph.vectors import unit_rows
from shared_data import people


@pytest.mark.parametrize("rounds", range(3))
@pytest.mark.parametrize("seed", range(2))
def test_clusters_match_their_definition(seed, rounds):
    rng = np.random.default_rng(seed)
    graph = find_neighbours(unit_rows(rng.standard_normal((90, 24))), 12)
    shop = workshop_for(graph)
    faces = describe_faces(shop, "auto", graph, distinct_faces(graph, None))
    partition, labels = alone(faces), np.arange(90)
    arriving = arriving_at_clusters(shop, faces, partition)
    for before, after in [(90, 60), (60, 40)][:rounds]:
        numbers = rng.permutation(np.arange(before) % after).astype(np.int32)
        partition, labels = merged(shop, faces, partition, numbers), numbers[labels]
    every = np.arange(labels.max() + 1, dtype=np.int32)
    found = Clusters.of(partition, describe_clusters(faces, partition, arriving, every))

    sums = defaultdict(lambda: np.zeros(CLOSEST))
    for face, listed in enumerate(graph.neighbours):
        outside = [(place, labels[other]) for place, other in enumerate(listed) if labels[other] != labels[face]]
        for open_place, (place, other) in enumerate(outside):
            sums[labels[face], other][[OUT, OPEN_OUT]] += 3 / (3 + place), 3 / (3 + open_place)
            sums[other, labels[face]][[IN, OPEN_IN]] += 3 / (3 + place), 3 / (3 + open_place)
    distances = faces.scale.distance(graph.vectors @ graph.vectors.T)
    for a, others in enumerate(found.others):
        best = sorted((links.sum() for (own, _), links in sums.items() if own == a), reverse=True)[:CANDIDATES]
        assert found.strength[a, : len(best), :CLOSEST].sum(axis=1) == pytest.approx(best, abs=3e-3)
        for slot, b in enumerate(others[others >= 0]):
            assert found.strength[a, slot, :CLOSEST] == pytest.approx(sums[a, b], abs=1e-5)
            assert found.distance[a, slot] == pytest.approx(distances[labels == a][:, labels == b].mean(), abs=1e-5)


@pytest.mark.parametrize("most_scanned", [2000, 5])
def test_lists_swamped_by_copies_are_searched_again(monkeypatch, most_scanned):
    monkeypatch.setattr("facegraph.clustering.auto.copies._MOST_SCANNED", most_scanned)
    vectors = unit_rows(people([24], 32, spread=0.5)[0])
    graph = find_neighbours(np.repeat(vectors, 30, axis=0), 10)
    distinct = distinct_faces(graph, None)
    assert np.array_equal(distinct.groups, np.repeat(np.arange(24), 30))
    lists, _ = distinct_lists(workshop_for(graph), "auto", graph, distinct.rows)
    assert np.array_equal(lists, find_neighbours(vectors, 10).neighbours)


def test_only_a_crowd_lowers_the_odds_of_a_merge():
    scores = np.array([0, 0.5, 0.9, 1], np.float32)
    assert np.array_equal(in_a_crowd(scores, 20_000), scores)
    some, more, most = (in_a_crowd(scores, faces) for faces in (50_000, 200_000, 5_000_000))
    assert (more[1:3] < some[1:3]).all() and (some[1:3] < scores[1:3]).all()
    assert np.array_equal(most, more) and most[[0, 3]] == pytest.approx([0, 1])


def test_the_scale_of_a_family_album_is_not_its_largest_person():
    vectors, _ = people([300, 10, 10, 10], 256, spread=0.17)
    assert abs(measure_scale(unit_rows(vectors)).strangers) < 0.05


@pytest.mark.parametrize(("name", "module"), [("merge", features), ("confidence", confidence), ("purity", purity)])
def test_the_weights_were_trained_on_these_features(name, module, tmp_path):
    network = shipped(name)
    assert network.features == module.FEATURES, "Run benchmarks/auto_train.py."
    assert {"command", "seed", "data"} <= set(network.made)
    network.save(tmp_path / "copy.json")
    values = np.random.default_rng(0).random((20, len(module.FEATURES)), np.float32)
    assert np.array_equal(Network.load(tmp_path / "copy.json")(values), network(values))

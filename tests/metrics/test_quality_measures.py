"""The measures of an identity that need no labels."""

import numpy as np
import pytest

from facegraph.metrics import MEASURES
from facegraph.metrics.quality import identity_quality
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people


def measured(vectors, labels, k=50):
    return identity_quality(find_neighbours(unit_rows(vectors), k), np.asarray(labels), strangers=0)


@pytest.mark.parametrize("seed", range(4))
def test_each_measure_follows_its_definition(seed):
    vectors, labels = people([9, 7, 6, 4, 3], dimension=8, spread=0.15, seed=seed)
    graph = find_neighbours(unit_rows(vectors), 10)
    found, sizes = identity_quality(graph, labels, strangers=0), np.bincount(labels)
    edges = [
        (labels[a], labels[b], np.linalg.norm(graph.vectors[a] - graph.vectors[b]))
        for a in range(graph.n)
        for b in graph.neighbours[a]
    ]
    for own, size in enumerate(sizes):
        inner = [length for a, b, length in edges if a == own == b]
        outer = [length for a, b, length in edges if a == own != b]
        intra = len(inner) / (size * (size - 1))
        inter = np.mean(
            [
                sum({a, b} == {own, other} for a, b, _ in edges) / (2 * size * sizes[other])
                for other in set(labels) - {own}
            ]
        )
        expected = {
            "compactness": np.mean(inner),
            "compactness_max": max(inner),
            "compactness_sum": sum(inner),
            "isolation": np.mean(outer),
            "isolation_min": min(outer),
            "isolation_sum": sum(outer),
            "separation": np.mean(outer) - np.mean(inner),
            "coverage": len(inner) / (len(inner) + len(outer)),
            "intra_connectivity": intra,
            "inter_connectivity": inter,
            "modularisation_quality": intra - inter,
        }
        assert {name: found[name][own] for name in MEASURES[2:]} == pytest.approx(expected, rel=0.001, abs=1e-4)


@pytest.mark.parametrize("sizes", [[1], [2], [1, 1], [30], [30, 30], [1, 2, 30]])
def test_small_and_enclosed_identities_get_defined_values(sizes):
    found = measured(*people(sizes), k=5)
    assert all(values.shape == (len(sizes),) and np.isfinite(values).all() for values in found.values())
    assert ((found["quality"] >= 0) & (found["quality"] <= 1)).all()


def test_a_face_in_no_identity_is_left_out():
    vectors, labels = people([6, 6, 6])
    found, without = measured(vectors, np.where(labels == 2, -1, labels)), measured(vectors[:12], labels[:12])
    for name in MEASURES:
        assert found[name] == pytest.approx(without[name], abs=1e-4), name


def test_one_stranger_lowers_quality():
    vectors, labels = people([20, 20, 20, 1], dimension=256, spread=0.12)
    quality = measured(vectors, np.where(labels == 3, 0, labels))["quality"]
    assert quality[0] < 0.5 < quality[1:].min()


def test_two_look_alikes_in_one_identity_lower_quality():
    vectors, labels = people([12] * 8, dimension=128, spread=0.1)
    vectors[labels == 1] += vectors[labels == 0].mean(axis=0) * 0.8
    vectors[labels == 0] += vectors[labels == 1].mean(axis=0) * 0.15
    quality = measured(vectors, np.maximum(labels - 1, 0))["quality"]
    assert quality[0] < quality[1:].min() - 0.1


def test_copies_count_once_and_rank_with_the_small():
    vectors, labels = people([1, 2, 3, 3, 8], spread=0.12)
    rows = np.r_[np.arange(len(labels)), [0] * 300]
    noise = np.random.default_rng(0).normal(0, 0.005, (len(rows), 32))
    found = measured(vectors[rows] + noise, np.minimum(labels[rows], 3))
    assert found["distinct_size"].tolist() == [1, 2, 3, 11]
    assert found["quality"][0] < found["quality"][1] < found["quality"][3] < found["quality"][2]


def test_a_burst_of_copies_neither_helps_nor_spoils_an_identity():
    vectors, labels = people([8] * 6, dimension=128, spread=0.1)
    rows = np.r_[np.arange(len(labels)), [0] * 300]
    before, after = measured(vectors, labels)["quality"][0], measured(vectors[rows], labels[rows])["quality"][0]
    assert 0.9 < after <= before + 1e-6

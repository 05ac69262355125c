import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.special import xlogy

from facegraph.clustering import infomap, map_equation
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import labelled


def code_length(graph, clustering):
    """The two-level map equation in bits, from its definition."""
    ends = np.concatenate([clustering.used.nonzero()[0], graph.neighbours[clustering.used]])
    flows = np.tile(graph.similarities[clustering.used].astype(float), 2)
    flows /= flows.sum()
    modules = clustering.labels[ends]
    inside = np.bincount(modules, flows)
    leaving = np.bincount(modules, flows * (modules != np.roll(modules, len(ends) // 2)))
    terms = [(1, leaving.sum()), (-2, leaving), (1, inside + leaving), (-1, np.bincount(ends, flows))]
    return sum(factor * xlogy(shares, shares).sum() for factor, shares in terms) / np.log(2)


@pytest.mark.parametrize(("name", "threshold"), [("cfp-arc", 0.45), ("cfp-dlib", 0.9525), ("yale-arc", 0.64)])
def test_contracting_first_gives_as_short_a_code(monkeypatch, name, threshold):
    graph = find_neighbours(unit_rows(labelled(name)[0]), 50)
    settings = infomap.Settings(threshold=threshold)
    plain = infomap.cluster(graph, settings)
    monkeypatch.setattr(infomap, "CONTRACT_FROM_LINKS", 0)
    contracted = infomap.cluster(graph, settings)
    assert code_length(graph, contracted) < 1.002 * code_length(graph, plain)
    np.testing.assert_array_equal(contracted.labels, infomap.cluster(graph, settings).labels)


def test_a_person_in_three_parts_is_joined_though_no_two_parts_gain():
    weights = np.diag([25_444.0, 3549, 2519, 9000, 9000, 9000, 1000])
    weights[0, 1], weights[0, 2], weights[1, 2] = 2411, 2006, 613
    weights[3, 4] = weights[4, 5] = 600  # close enough to be tried, but better apart
    modules = map_equation.united(coo_array(weights), np.arange(7))
    assert len(set(modules[:3])) == 1
    assert len(set(modules)) == 5


@pytest.mark.parametrize("contract_from", [0, 1000])
def test_lone_faces_and_links_of_no_weight_join_nothing(monkeypatch, contract_from):
    monkeypatch.setattr(infomap, "CONTRACT_FROM_LINKS", contract_from)
    links = np.array([1, 2, 4, 4, 6]), np.array([2, 3, 5, 3, 6]), np.array([0.9, 0.9, 0.8, -0.2, 1])
    labels = infomap.infomap_labels(8, *links, seed=0)
    assert sorted(np.flatnonzero(labels == label).tolist() for label in range(5)) == [[0], [1, 2, 3], [4, 5], [6], [7]]

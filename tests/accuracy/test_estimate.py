import numpy as np
import pytest

import facegraph
from facegraph.accuracy import survey
from facegraph.accuracy.estimate import Estimate, estimate
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people

pytestmark = pytest.mark.usefixtures("compiled_methods")


def figures(case):
    found, true = estimate(case.graph, case.labels), facegraph.evaluate(case.labels, case.truth)
    return np.array([[found.precision, found.recall], [true["pairwise_precision"], true["pairwise_recall"]]])


def test_it_follows_the_truth_from_good_clusterings_to_bad(real):
    """These are files that it was fitted on. benchmarks/accuracy_fit.py gives the errors with each left out."""
    ways = [("auto",), ("chinese-whispers", 0.8), ("chinese-whispers", 1.25)]
    found = np.array([figures(real(file, *way)) for file in ("cfp-dlib", "cfp-arc", "orl-arc") for way in ways])
    assert (np.ptp(found[:, 1], axis=0) > 0.5).all()
    assert (abs(found[:, 0] - found[:, 1]).mean(axis=0) < [0.06, 0.12]).all()


def test_a_sample_of_the_clusters_gives_what_all_of_them_do(real, monkeypatch):
    case = real("cfp-dlib", "chinese-whispers", 0.8)
    whole = figures(case)[0]
    monkeypatch.setattr(survey, "_ALL_CLUSTERS", 10)
    monkeypatch.setattr(survey, "_SAMPLED_CLUSTERS", 300)
    monkeypatch.setattr("facegraph.accuracy.estimate.PROBES", 200)
    assert figures(case)[0] == pytest.approx(whole, abs=0.08)


def test_it_says_when_the_collection_is_unlike_those_it_was_checked_on(real):
    case = real("cfp-arc")
    assert estimate(case.graph, case.labels).unlike == []
    few = facegraph.cluster(case.graph.vectors[np.isin(case.truth, [0])][:8], model="arcface").estimate
    assert "it has fewer faces" in few.unlike and "Do not rely" in few.describe()
    made_up = facegraph.cluster(people([10] * 30, dimension=512, spread=0.02)[0]).estimate
    assert "its identities are tighter" in made_up.unlike


@pytest.mark.parametrize("labels", [[0, 0], [0, 0, 0, 0], [0, 0, 5, -1], [3, 3, 1, 1, -1, 7]])
@pytest.mark.parametrize("dimension", [2, 600])
@pytest.mark.parametrize("copies", [False, True])
def test_a_handful_of_any_kind_gets_figures(labels, dimension, copies):
    vectors = np.random.default_rng(0).normal(size=(len(labels), dimension))
    graph = find_neighbours(unit_rows(vectors[[0] * len(labels)] if copies else vectors, labels), 50)
    found = estimate(graph, np.array(labels))
    assert 0 <= found.precision <= 1 and 0 <= found.recall <= 1 and found.unlike
    assert estimate(graph, np.arange(len(labels))) == Estimate(None, None)


def test_the_command_gives_it_under_every_method(offline, face_files):
    for how in ("", "--method components --threshold 0.5"):
        assert "Judged with no labels: pairwise precision" in offline(f"cluster faces.npy -o out.csv {how}").stderr

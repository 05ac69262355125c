"""`auto` on made-up people, whose right answer is beyond doubt."""

import numpy as np
import pytest

from facegraph.clustering import auto
from facegraph.clustering.auto import clusters
from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_graph
from facegraph.neighbours import FaceGraph, find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people


def graph_of(vectors, k=auto.K):
    return find_neighbours(unit_rows(vectors), k)


def labels_of(vectors, **options):
    return cluster_graph(graph_of(vectors), Options(**options)).labels


def same_groups(labels, truth):
    return len(set(labels)) == len(set(truth)) == len(set(zip(labels, truth, strict=True)))


@pytest.mark.parametrize("sizes", [[2, 2], [3, 3, 3], [4, 1], [20, 20], [200, 5, 5], [30] * 5 + [1] * 20, [1] * 60])
@pytest.mark.parametrize("dimension", [64, 512])
def test_finds_well_separated_people(sizes, dimension):
    vectors, truth = people(sizes, dimension)
    assert same_groups(labels_of(vectors), truth)


@pytest.mark.parametrize("offset", [1, 3])
def test_a_model_whose_strangers_have_high_cosines_needs_no_help(offset):
    vectors, truth = people([12] * 10 + [1] * 10, 128)
    assert same_groups(labels_of(vectors + offset / np.sqrt(128)), truth)


@pytest.mark.parametrize("k", [3, 10, 200])
def test_other_list_lengths(k):
    vectors, truth = people([8] * 30, 128)
    assert same_groups(cluster_graph(graph_of(vectors, k), Options(k=k)).labels, truth)


@pytest.mark.parametrize("model", [None, "dlib", "arcface:0123456789ab", "some-other"])
@pytest.mark.parametrize("n", [0, 1, 2, 120])
def test_identical_vectors_are_one_identity(n, model):
    assert labels_of(np.ones((n, 16)), model=model).tolist() == [0] * n


def test_opposite_vectors_stay_apart():
    assert labels_of(np.array([[1.0] * 8, [-1.0] * 8])).tolist() == [0, 1]


def test_more_copies_than_a_list_holds_still_join_their_person():
    vectors, truth = people([6] * 8, 128)
    rows = np.concatenate([np.arange(48), np.repeat([0, 1, 6], 120)])
    assert same_groups(labels_of(vectors[rows]), truth[rows])


def test_a_named_model_tells_one_person_from_strangers():
    vectors, _ = people([80], 128, spread=0.1)
    assert len(set(labels_of(vectors, model="arcface"))) == 1


def test_the_floor_holds_and_a_low_one_changes_nothing():
    vectors, truth = people([10] * 6, 128)
    vectors[1] = vectors[0]
    graph = graph_of(vectors)
    assert same_groups(cluster_graph(graph, Options(threshold=0.3)).labels, truth)
    strict = cluster_graph(graph, Options(threshold=1.0))
    assert strict.labels.tolist() == [0, *range(59)]
    assert graph.similarities[strict.used] == pytest.approx([1, 1])


def test_a_calibration_from_other_faces_does_not_bring_its_labels():
    calibration = calibrate(graph_of(people([20] * 3, 64)[0]))
    vectors, truth = people([10] * 6, 64, seed=1)
    for given in (calibration, Calibration.from_dict(calibration.to_dict())):
        assert same_groups(auto.cluster(graph_of(vectors), auto.Settings(calibration=given)).labels, truth)


def test_read_only_input_and_threads_give_the_same_labels(monkeypatch):
    graph = graph_of(people([7] * 40 + [1] * 50, 32, spread=0.15)[0])
    expected = cluster_graph(graph, Options()).labels
    arrays = [array.copy() for array in (graph.vectors, graph.neighbours, graph.similarities)]
    for array in arrays:
        array.flags.writeable = False
    monkeypatch.setattr(clusters, "_STRETCH", 16)
    assert np.array_equal(cluster_graph(FaceGraph(*arrays), Options()).labels, expected)


def test_progress_can_stop_the_rounds():
    def stop(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrate(graph_of(people([5] * 5)[0]), progress=stop)

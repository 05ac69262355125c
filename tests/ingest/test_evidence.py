import numpy as np
import pytest

from facegraph.clustering.base import components
from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options
from facegraph.neighbours import find_neighbours
from shared_data import people


def at(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1).astype(np.float32)


def labels(vectors, weak=(), photo=None):
    """Faces less than 30 degrees apart are joined."""
    graph = find_neighbours(vectors, 50)
    outcome = cluster_with_evidence(
        graph,
        Options("components", threshold=float(np.cos(np.radians(30)))),
        weak=np.isin(np.arange(graph.n), weak),
        photo=photo and np.array(photo),
    )
    assert (outcome.labels[graph.neighbours] == outcome.labels[:, None])[outcome.used].all()
    assert components(graph, outcome.used).tolist() == outcome.labels.tolist()
    return outcome.labels.tolist()


def test_a_weak_face_joins_one_person_and_links_none():
    faces = at(0, 2, 24, 50, 52)
    assert labels(faces) == [0, 0, 0, 0, 0]
    assert labels(faces, weak=[2]) == [0, 0, 0, 1, 1]


def test_a_chain_of_weak_faces_links_nobody():
    assert labels(at(0, 10, 20, 40, 50, 60), weak=[1, 2, 3, 4]) == [0, 0, 0, 1, 1, 1]


def test_weak_faces_alone_join_only_their_near_copies():
    assert labels(at(0, 3, 25), weak=[0, 1, 2]) == [0, 0, 1]
    assert labels(at(0), weak=[0]) == [0]


def test_lookalikes_in_one_photo_are_two_people():
    faces = at(0, 1, 2, 28, 29)
    assert labels(faces, photo=[0, 1, 2, 3, 4]) == [0, 0, 0, 0, 0]
    assert labels(faces, photo=[0, 1, 2, 0, 4]) == [0, 0, 0, 1, 1]
    assert labels(at(0, 28), weak=[1], photo=[0, 0]) == [0, 1]


def test_each_further_photo_of_the_pair_counts():
    faces = at(0, 0, 0, 23, 23, 23)
    assert labels(faces, photo=[0, 1, 2, 0, 4, 5]) == [0] * 6
    assert labels(faces, photo=[0, 1, 2, 0, 1, 2]) == [0, 0, 0, 1, 1, 1]


def test_a_mirror_or_a_collage_is_one_person():
    assert labels(at(0, 5), photo=[0, 0]) == [0, 0]
    assert labels(at(0, 5, 32), photo=[0, 0, 0]) == [0, 0, 0]


@pytest.mark.parametrize("method", ["auto", "rank-order", "chinese-whispers"])
def test_the_main_methods_take_evidence(method):
    vectors, truth = people([12] * 5, spread=0.04)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = np.arange(len(truth))
    outcome = cluster_with_evidence(
        find_neighbours(vectors, 50), Options(method, threshold=0.6), weak=rows % 6 == 0, photo=rows % 12
    )
    assert outcome.labels.tolist() == truth.tolist()

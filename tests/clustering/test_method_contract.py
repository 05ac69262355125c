"""What every method in METHODS must do, and how bad options are refused."""

import re
from dataclasses import replace

import numpy as np
import pytest

import facegraph
from facegraph.clustering.calibration import Calibration
from facegraph.clustering.options import Options, as_flags, check_options, neighbour_count, parse_settings
from facegraph.clustering.pipeline import cluster_graph
from facegraph.clustering.registry import METHODS
from facegraph.errors import InvalidInput, TooLarge
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people

pytestmark = pytest.mark.usefixtures("compiled_methods")

every_method = pytest.mark.parametrize("method", METHODS)


def settings_for(method, clusters):
    return {"clusters": clusters} if "clusters" in METHODS[method].knobs else {}


def same_groups(labels, others):
    return np.array_equal(labels[:, None] == labels, others[:, None] == others)


@pytest.fixture(scope="module")
def six_people():
    vectors, truth = people([12] * 6, spread=0.04)
    order = np.random.default_rng(0).permutation(len(truth))
    return vectors[order], truth[order]


@every_method
def test_it_finds_the_people_and_leaves_its_input_alone(method, six_people):
    vectors, truth = six_people
    options = Options(method, 0.6, settings=settings_for(method, 6))
    graph = find_neighbours(unit_rows(vectors), neighbour_count(options))
    before = [array.copy() for array in (graph.vectors, graph.neighbours, graph.similarities)]
    outcome = cluster_graph(graph, options)

    assert same_groups(outcome.labels, truth)
    assert list(dict.fromkeys(outcome.labels)) == list(range(6))
    assert outcome.used.shape == graph.neighbours.shape and outcome.used.any()
    assert (truth[graph.neighbours] == truth[:, None])[outcome.used].all()
    assert graph.similarities[outcome.used].min() >= 0.6
    assert all(map(np.array_equal, before, (graph.vectors, graph.neighbours, graph.similarities)))


@every_method
def test_the_answer_is_repeatable_and_ignores_scale(method):
    vectors = people([9] * 10, spread=0.2)[0]
    scaled = vectors * 2.0 ** np.random.default_rng(0).integers(-20, 20, (len(vectors), 1))
    first, second = (facegraph.cluster(one, method, **settings_for(method, 10)) for one in (vectors, scaled))
    assert np.array_equal(first.labels, second.labels)


ODD = {
    "one face": people([1])[0],
    "two faces": people([2])[0],
    "fewer than k": people([3, 2])[0],
    "strangers": people([1] * 40, dimension=128)[0],
    "opposites": np.vstack([np.eye(8), -np.eye(8)]),
    "more copies than k": np.repeat(people([1])[0], 60, axis=0),
}


@every_method
@pytest.mark.parametrize("threshold", [None, 0.6])
def test_odd_input_gives_each_face_one_identity_and_defined_scores(method, threshold):
    for name, vectors in ODD.items():
        found = facegraph.cluster(vectors, method, threshold=threshold, k=10, **settings_for(method, 1))
        assert found.labels.shape == (len(vectors),), name
        assert set(found.labels) == set(range(len(found.quality))), name
        assert all(np.isfinite(values).all() for values in found.measures.values()), name
        assert all(((values >= 0) & (values <= 1)).all() for values in (found.confidence, found.quality)), name
        if threshold and name in ("strangers", "opposites"):
            assert len(found.quality) == len(vectors), name


@every_method
@pytest.mark.parametrize("threshold", [None, 0.6, 1])
def test_copies_of_a_face_stay_together_however_many(method, threshold):
    vectors, truth = people([1] * 30)
    rows = np.random.default_rng(0).permutation(np.r_[truth, [0] * 120])
    labels = facegraph.cluster(vectors[rows], method, threshold=threshold, k=10, **settings_for(method, 2)).labels
    assert len(set(labels[rows == 0])) == 1


@every_method
def test_no_faces_give_no_identities(method):
    found = facegraph.cluster(np.empty((0, 16)), method, **settings_for(method, 1))
    assert (len(found.labels), len(found.confidence), len(found.quality)) == (0, 0, 0)


@every_method
def test_each_setting_works_at_the_ends_of_its_range_and_is_refused_past_them(method, six_people):
    graph = find_neighbours(unit_rows(six_people[0]), 50)
    calibration = Calibration(threshold=0.6, strangers=0.0, match=0.6)
    start = Options(method, settings=settings_for(method, 6))
    for knob in METHODS[method].knobs.values():
        for end, step in ((knob.low, -1), (knob.high, 1)):
            if end is None:
                continue
            value = min(end, graph.n) if knob.name == "clusters" else end
            options = replace(start, settings={**start.settings, knob.name: value})
            assert len(cluster_graph(graph, options, calibration=calibration).labels) == graph.n
            with pytest.raises(InvalidInput, match=re.escape(knob.allowed)):
                check_options(replace(start, settings={**start.settings, knob.name: end + step}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (Options("dbscan"), "Choose one of: " + ", ".join(METHODS)),
        (Options("rank-order", settings={"distnce": 1}), "Choose from: distance, absorb"),
        (Options("components", settings={"threshold": 1}), "an option of its own"),
        (Options("rank-order", settings={"distance": "nan"}), "a number of at least 0"),
        (Options("chinese-whispers", settings={"merge": "maybe"}), "true or false"),
        (Options("chinese-whispers", settings={"rounds": 2.5}), "a whole number from 1 to 1,000"),
        (Options("k-means"), "needs --set clusters"),
        (Options(threshold=1.5), "from -1 to 1"),
        (Options(threshold=float("nan")), "from -1 to 1"),
        (Options(k=0), "from 1 to"),
        (Options(k=True), "from 1 to"),
    ],
)
def test_bad_options_are_told_what_is_allowed(options, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        check_options(options)


def test_flags_read_back_as_they_were_written():
    flags = as_flags(Options("chinese-whispers", 0.5, 20, parse_settings(["merge = yes", "seed=3.0"])))
    assert flags == "--method chinese-whispers --threshold 0.5 -k 20 --set merge=true --set seed=3"
    with pytest.raises(InvalidInput, match="NAME=VALUE"):
        parse_settings(["merge"])


@pytest.mark.parametrize("method", ["rank-order-exact", "k-means", "spectral"])
def test_a_quadratic_method_refuses_runs_and_large_files(method):
    with pytest.raises(InvalidInput, match="A run can use: auto"):
        check_options(Options(method, settings=settings_for(method, 2)), for_run=True)
    # Zero vectors would be refused for another reason, had any been read.
    with pytest.raises(TooLarge, match="Use auto, rank-order or chinese-whispers"):
        facegraph.cluster(np.zeros((METHODS[method].max_faces + 1, 8)), method, **settings_for(method, 2))


def test_more_clusters_than_faces_are_refused():
    with pytest.raises(InvalidInput, match="Set clusters from 1 to 5"):
        facegraph.cluster(people([5])[0], "k-means", clusters=6)

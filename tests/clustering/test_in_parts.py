"""Clustering in parts, and going on from an earlier run, against clustering all at once."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from facegraph import parts
from facegraph.clustering.base import numbered_as_before
from facegraph.clustering.calibration import calibrate
from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_graph, cluster_in_parts
from facegraph.clustering.updating import line_up, why_in_full
from facegraph.errors import OutOfSpace
from facegraph.ingest.read import read_faces
from facegraph.metrics.scores import evaluate
from facegraph.neighbours import find_neighbours, plan, search_in_parts, update_neighbours, workshop_for
from facegraph.parts import LocalWorkshop
from facegraph.services.offline.study import cluster_faces
from facegraph.vectors import unit_rows
from shared_data import labelled, people

GOING_ON = "auto", "infomap", "chinese-whispers"


def pairwise_f(labels, truth):
    return evaluate(labels, truth)["pairwise_f"]


def shuffled(vectors, truth):
    order = np.random.default_rng(0).permutation(len(truth))
    return unit_rows(vectors[order]), truth[order]


@pytest.fixture(scope="module")
def real():
    vectors, truth = shuffled(*labelled("lfw-arc"))
    graph = find_neighbours(vectors[:5000], 50)
    return graph, calibrate(graph), truth[:5000]


def going_on(old, last, vectors, options, gone=()):
    """`vectors` are those of `old` that stay, and then new ones."""
    places = np.full(old.n, -1, np.int32)
    places[np.delete(np.arange(old.n), list(gone))] = np.arange(old.n - len(gone))
    graph = update_neighbours(LocalWorkshop(vectors), old.k, old.neighbours, old.similarities, places, None)
    earlier = line_up(graph.n, places, last.labels, np.zeros(old.n, bool), old.neighbours)
    outcome = cluster_in_parts(workshop_for(graph), options, replace(last.calibration, found=None), earlier)
    return graph, replace(outcome, labels=numbered_as_before(outcome.labels, earlier.labels))


@pytest.mark.parametrize("options", [Options(), Options(threshold=0.6, k=20), Options("rank-order", k=30)], ids=str)
def test_cutting_changes_nothing_for_auto_and_rank_order(real, options):
    graph, calibration, _ = real
    whole, cut = (
        cluster_graph(graph, options, calibration=calibration),
        cluster_in_parts(workshop_for(graph, 700), options),
    )
    assert np.array_equal(cut.labels, whole.labels) and np.array_equal(cut.used, whole.used)
    assert cut.calibration == calibration


@pytest.mark.parametrize("method", ["infomap", "chinese-whispers"])
def test_a_component_that_is_cut_loses_next_to_nothing(real, method):
    (graph, calibration, truth), options = real, Options(method, threshold=0.42)
    assert (
        np.bincount(cluster_graph(graph, replace(options, method="components"), calibration=calibration).labels).max()
        > 400
    )
    whole, cut = (cluster_in_parts(workshop_for(graph, size), options, calibration).labels for size in (None, 400))
    assert pairwise_f(cut, truth) >= pairwise_f(whole, truth) - 0.002


@pytest.mark.parametrize("method", ["auto", "infomap"])
def test_a_person_may_be_larger_than_a_part(method):
    vectors, truth = shuffled(*people([150, 20, 20] + [4] * 30, 64))
    graph, options = find_neighbours(vectors, 50), Options(method, threshold=0.7)
    assert pairwise_f(cluster_in_parts(workshop_for(graph, 100), options).labels, truth) == 1


def test_what_photos_add_is_the_same_in_parts(real):
    graph, rng = real[0], np.random.default_rng(0)
    evidence = {"weak": rng.random(graph.n) < 0.1, "photo": rng.integers(-1, 300, graph.n)}
    whole, cut = (cluster_with_evidence(graph, Options(), **evidence, part_faces=size) for size in (None, 1500))
    assert np.array_equal(cut.labels, whole.labels) and np.array_equal(cut.used, whole.used)


@pytest.mark.parametrize("method", GOING_ON)
def test_twenty_runs_that_go_on_from_the_last_end_where_a_full_run_does(real, method):
    whole, options = real[0], Options(method)
    graph = find_neighbours(whole.vectors[:4000], 50)
    outcome = cluster_graph(graph, options)
    for count in range(4050, 5001, 50):
        graph, outcome = going_on(graph, outcome, whole.vectors[:count], options)
    # The threshold is kept, so the full run is given it too.
    full = cluster_graph(whole, replace(options, threshold=outcome.threshold), calibration=real[1])
    assert pairwise_f(outcome.labels, full.labels) >= 0.998


@pytest.mark.parametrize("method", GOING_ON)
def test_clusters_out_of_reach_stay_even_if_a_full_run_would_change_them(method):
    vectors, truth = people([12] * 30, 64)
    vectors, options = unit_rows(vectors), Options(method)
    old = find_neighbours(vectors[:-2], 50)
    last = cluster_graph(old, options)
    last = replace(last, labels=np.where(last.labels == 1, 0, last.labels))  # a mistake, far from the new faces
    for count in len(vectors) - 2, len(vectors):
        labels = going_on(old, last, vectors[:count], options)[1].labels
        assert labels.tolist() == np.where(truth == 1, 0, truth)[:count].tolist()


@pytest.mark.parametrize("method", GOING_ON)
def test_a_cluster_that_loses_a_face_is_made_again(method):
    vectors, truth = people([12] * 30, 64)
    old, options = find_neighbours(unit_rows(vectors), 50), Options(method)
    last = cluster_graph(old, options)
    last = replace(last, labels=np.where(last.labels == 1, 0, last.labels))
    assert pairwise_f(going_on(old, last, old.vectors[1:], options, gone=[0])[1].labels, truth[1:]) == 1


def test_growth_or_drift_calls_for_a_full_run(real):
    graph, calibration, _ = real
    assert why_in_full(graph, calibration, 4900, 100) is None
    assert "1,300 faces have come or gone" in why_in_full(graph, calibration, 4900, 1300)
    closer = find_neighbours(unit_rows(graph.vectors[:1000] + 0.02), 50)
    assert "distance between strangers has changed" in why_in_full(closer, calibration, 990, 10)


def test_lists_that_copies_swamp_are_mended_from_the_cells(monkeypatch):
    monkeypatch.setattr(plan, "EXACT_LIMIT", 500)
    vectors, truth = people([6] * 150, 64, spread=0.1)
    bursts = np.repeat(np.arange(900), np.where(np.arange(900) % 90, 1, 60))
    shop = LocalWorkshop(unit_rows(vectors[bursts]), 800)
    search_in_parts(shop, 50)
    assert pairwise_f(cluster_in_parts(shop, Options()).labels, truth[bursts]) > 0.999


def test_a_large_file_is_clustered_without_holding_its_vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGRAPH_SHARD_FACES", "1000")
    monkeypatch.setattr("facegraph.ingest.draft._MOST_HELD", 1000)
    monkeypatch.setattr(parts, "_BLOCK_VALUES", 1 << 16)
    vectors, truth = people([10] * 400, 512)
    vectors[7] = np.nan
    np.save(tmp_path / "f.npy", vectors)
    cluster_faces(read_faces(tmp_path / "f.npy", skip_invalid=True), Options("components", threshold=0.7))  # compiles
    tracemalloc.start()
    try:
        found = cluster_faces(read_faces(tmp_path / "f.npy", skip_invalid=True), Options("components", threshold=0.7))
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < vectors.nbytes / 2
    assert found.study.faces.ids[6:8] == ["f:6", "f:8"] and pairwise_f(found.labels, np.delete(truth, 7)) == 1


def test_a_working_file_that_does_not_fit_is_refused(tmp_path):
    with pytest.raises(OutOfSpace, match=f"does not fit in {tmp_path}"):
        parts.unnamed_array((2**62,), np.dtype(np.uint8), [], tmp_path)

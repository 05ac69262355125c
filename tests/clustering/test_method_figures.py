"""The figures that the methods promise on real faces, through the functions that the benchmark prints them with."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import facegraph
from facegraph.clustering.options import Options
from facegraph.metrics.quality import identity_quality
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import shared

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("compiled_methods")]


@pytest.fixture(scope="module")
def bench():
    shared("faces/reference.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).resolve().parents[2] / "benchmarks")
        return importlib.import_module("methods")


@pytest.mark.long
def test_no_method_is_far_below_its_plain_version(bench):
    shortfalls = {
        (method, file): round((plain - bench.both_f(bench.labels_of(file, options), bench.truth_of(file))).max(), 3)
        for method, file, options, plain in bench.reference_rows()
    }
    assert len(shortfalls) == 70
    assert {row: shortfall for row, shortfall in shortfalls.items() if shortfall > 0.02} == {}


@pytest.mark.parametrize(
    ("file", "options", "least"),
    [
        *(("lfw-dlib", Options("chinese-whispers", 0.95, settings={"seed": n}), (0.96, 0.934)) for n in range(5)),
        ("lfw-dlib", Options("infomap", 0.95), (0.97, 0.935)),
        ("lfw-arc", Options("infomap", 0.52), (0.99, 0.975)),
        ("cfp-arc", Options("rank-order", k=10, settings={"distance": 0.6}), (0.74, 0.76)),
        ("lfw-dlib", Options("rank-order"), (0.72, 0.86)),
        ("lfw-dlib", Options("rank-order", 0.95), (0.87, 0.92)),
        ("lfw-dlib", Options("facemap", 0.95), (0.95, 0.91)),
        ("lfw-dlib", Options("leiden", 0.95), (0.95, 0.92)),
        ("orl-arc", Options("rank-order-exact"), (0.95, 0.95)),
        ("orl-arc", Options("spectral", settings={"clusters": 40}), (0.9, 0.9)),
        ("orl-arc", Options("k-means", settings={"clusters": 40}), (0.9, 0.9)),
    ],
    ids=lambda value: getattr(value, "method", None),
)
def test_pairwise_and_bcubed_f(bench, file, options, least):
    found = bench.both_f(bench.labels_of(file, options), bench.truth_of(file))
    assert (found >= least).all(), found


@pytest.mark.parametrize(("method", "least"), [("rank-order", 0.82), ("facemap", 0.82), ("online", 0.79)])
def test_defaults_follow_the_collection(bench, method, least):
    scores = [bench.both_f(bench.labels_of(file, Options(method)), bench.truth_of(file)) for file in bench.FILES]
    assert np.mean(scores) >= least


@pytest.mark.parametrize("method", ["rank-order", "facemap", "online"])
@pytest.mark.parametrize("file", ["lfw-dlib", "lfw-arc"])
def test_defaults_find_ten_people_of_five_faces(bench, method, file):
    truth = bench.truth_of(file)
    rows = np.concatenate([np.flatnonzero(truth == one)[:5] for one in np.flatnonzero(np.bincount(truth) >= 5)[:10]])
    labels = facegraph.cluster(bench.graph_of(file).vectors[rows], method).labels
    assert bench.both_f(labels, truth[rows]).min() >= 0.9


@pytest.mark.parametrize(("file", "least"), [("lfw-dlib", (0.93, 0.91)), ("lfw-arc", (0.99, 0.97))])
def test_online_holds_in_any_order(bench, file, least):
    found = bench.online_in_three_orders(file)
    assert (found >= least).all(), found
    assert np.ptp(found, axis=0).max() < 0.02


@pytest.mark.parametrize("half_of", ["people", "faces"])
def test_online_places_the_other_half_as_well_as_a_run(bench, half_of):
    labels, placed = bench.online_after_half("lfw-arc", half_of)
    full, truth = bench.labels_of("lfw-arc", Options()), bench.truth_of("lfw-arc")
    for faces in (placed, slice(None)):
        assert (bench.both_f(full[faces], truth[faces]) - bench.both_f(labels[faces], truth[faces])).max() <= 0.02


@pytest.mark.parametrize("method", ["auto", "chinese-whispers", "infomap", "rank-order"])
def test_quality_puts_pure_identities_first(bench, method):
    found = bench.ranking("lfw-dlib", Options(method))
    assert found["top"] >= 0.99
    assert found["auc"] > found["separation"] + 0.05
    assert found["auc"] >= (0.85 if method == "auto" else 0.9)  # the few mistakes of auto are harder to spot


@pytest.mark.parametrize("noise", [0, 0.03, 0.08])
def test_three_hundred_near_copies_do_not_rank_high(bench, noise):
    vectors, truth = bench.graph_of("lfw-dlib").vectors[:3000], bench.truth_of("lfw-dlib")[:3000]
    lone = np.flatnonzero(np.bincount(truth)[truth] == 1)[0]
    copies = vectors[lone] + np.random.default_rng(0).normal(0, noise / 128**0.5, (300, 128))
    graph = find_neighbours(unit_rows(np.vstack([vectors, copies])), 50)
    labels = np.unique(np.r_[truth, [truth[lone]] * 300], return_inverse=True)[1]
    measures = identity_quality(graph, labels, bench.calibration_of("lfw-dlib").strangers)
    assert measures["compactness"][labels[-1]] == measures["compactness"][np.bincount(labels) >= 3].min()
    assert measures["distinct_size"][labels[-1]] == 1
    assert (measures["quality"] > measures["quality"][labels[-1]]).sum() > 100

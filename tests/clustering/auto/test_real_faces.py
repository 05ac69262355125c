"""The figures that `auto` promises, through the functions that the benchmark prints them with."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ortho_group

import facegraph
from facegraph.clustering.auto.network import WEIGHTS, Network
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_graph
from facegraph.metrics.scores import evaluate
from facegraph.vectors import unit_rows
from shared_data import labelled, shared

pytestmark = pytest.mark.slow

MODELS = ["dlib", "arc"]


@pytest.fixture(scope="module")
def bench():
    shared("faces/reference.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).resolve().parents[3] / "benchmarks")
        return importlib.import_module("auto")


def score_of(bench, *file):
    return bench.score(bench.outcome_of(*file), bench.labelled(*file)[1])


def test_the_ten_files(bench):
    scores = {file: score_of(bench, *file) for file in bench.FILES}
    assert np.mean(list(scores.values())) >= 0.87
    assert [file for file in scores if scores[file] < bench.tuned(*file) - 0.03] == []
    assert [file for file in scores if bench.outcome_of(*file).warnings] == []


def test_each_file_under_weights_that_never_saw_its_set(bench):
    scores, errors, rankings = np.transpose([bench.figures_without(file[0], *file) for file in bench.FILES])
    assert scores.mean() >= 0.865
    assert [file for file, score in zip(bench.FILES, scores, strict=True) if score < bench.tuned(*file) - 0.08] == []
    assert errors.mean() <= 0.04
    assert rankings[bench.FILES.index(("lfw", "dlib"))] >= 0.9
    assert np.nanmean(rankings) >= 0.85


def test_the_left_out_weights_were_made_as_the_shipped_ones_but_without_their_set(bench):
    for path in WEIGHTS.iterdir():
        shipped = Network.load(path)
        assert list(shipped.made["data"]) == ["-".join(file) for file in bench.FILES]
        for name in bench.SETS:
            network = Network.load(bench.folder_of(None, name) / path.name)
            rest = {file: checksum for file, checksum in shipped.made["data"].items() if not file.startswith(name)}
            command = f"{shipped.made['command']} --without {name}"
            assert network.made == shipped.made | {"command": command, "data": rest}, "Run benchmarks/auto_train.py."
            assert network.features == shipped.features


@pytest.mark.parametrize(("model", "pairwise", "bcubed"), [("dlib", 0.965, 0.93), ("arc", 0.99, 0.97)])
def test_lfw(bench, model, pairwise, bcubed):
    scores = evaluate(bench.outcome_of("lfw", model).labels, bench.labelled("lfw", model)[1])
    assert scores["pairwise_f"] >= pairwise
    assert scores["bcubed_f"] >= bcubed


def odd_runs(bench, shape, name, model, named=False):
    for seed in bench.SEEDS:
        vectors, truth = bench.odd_collection(shape, name, model, seed)
        yield bench.run(vectors, bench.MODEL_NAMES[model] if named else None), truth


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", ["lfw", "pubfig"])
def test_odd_collections(bench, name, model):
    for shape in list(bench.SHAPES)[:4]:
        assert np.mean([bench.score(*run) for run in odd_runs(bench, shape, name, model)]) >= 0.9, shape
    alone = "One person, 200 faces"
    unnamed = list(odd_runs(bench, alone, name, model))
    assert all(outcome.warnings for outcome, _ in unnamed)
    assert np.mean([bench.score(*run) for run in unnamed]) >= 0.9
    assert np.mean([bench.score(*run) for run in odd_runs(bench, alone, name, model, named=True)]) >= 0.9


@pytest.mark.parametrize("seed", [5, 7, 8])
def test_large_look_alikes_stay_apart(bench, seed):
    vectors, truth = bench.odd_collection("5 people, 100 faces each", "pubfig", "dlib", seed)
    assert bench.score(bench.run(vectors), truth) >= 0.9


@pytest.mark.parametrize("model", MODELS)
def test_strangers_stay_alone(bench, model):
    runs = odd_runs(bench, "500 strangers (share left alone)", "lfw", model)
    assert np.mean([(np.bincount(outcome.labels) == 1).sum() / 500 for outcome, _ in runs]) >= 0.95


@pytest.mark.parametrize("offset", [0.7, 1.5, 4])
def test_strangers_with_the_cosines_of_one_person_stay_alone(bench, offset):
    vectors, _ = bench.odd_collection("500 strangers (share left alone)", "lfw", "arc", 0)
    assert (np.bincount(bench.run(unit_rows(vectors + offset / np.sqrt(512))).labels) == 1).sum() >= 475


@pytest.mark.parametrize("file", [("cfp", "dlib"), ("yale", "arc")])
def test_rotation_and_row_order_do_not_matter(bench, file):
    vectors, truth = bench.labelled(*file)
    order = np.random.default_rng(1).permutation(len(truth))
    turned = unit_rows(vectors[order] @ ortho_group.rvs(vectors.shape[1], random_state=1))
    assert bench.score(bench.run(turned), truth[order]) == pytest.approx(score_of(bench, *file), abs=0.01)


def test_faces_stay_together_as_the_collection_grows(bench):
    part = bench.run(bench.labelled("lfw", "dlib")[0][:11_910]).labels
    assert bench.stayed(part, bench.outcome_of("lfw", "dlib").labels[:11_910]) >= 0.98


@pytest.mark.parametrize("method", ["chinese-whispers", "infomap"])
def test_other_methods_get_a_good_threshold(bench, method):
    losses = []
    for file in bench.FILES:
        calibration = bench.outcome_of(*file).calibration
        outcome = cluster_graph(bench.graph_of(*file), Options(method=method), calibration=calibration)
        losses.append(bench.tuned(*file, method) - bench.score(outcome, bench.labelled(*file)[1]))
    assert np.mean(losses) <= 0.03


def test_confidence_reads_as_a_probability(bench):
    errors = [
        bench.calibration_error(bench.graph_of(*file), bench.outcome_of(*file), bench.labelled(*file)[1])[0]
        for file in bench.FILES
    ]
    assert np.mean(errors) <= 0.04


def test_where_most_people_appear_once_a_held_out_face_is_nearest_to_its_own_identity():
    vectors, truth = labelled("lfw-arc")
    _, firsts, sizes = np.unique(truth, return_index=True, return_counts=True)
    probes = firsts[sizes > 1]
    kept = np.setdiff1d(np.arange(len(truth)), probes)
    vectors = unit_rows(vectors)
    homes = facegraph.cluster(vectors[kept]).labels
    found = homes[(vectors[probes] @ vectors[kept].T).argmax(axis=1)]
    right = [
        np.mean(truth[kept][homes == home] == person) >= 0.5 for home, person in zip(found, truth[probes], strict=True)
    ]
    assert np.mean(right) >= 0.96

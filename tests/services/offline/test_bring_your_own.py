"""Records, ready neighbour lists, seeds and the estimator."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

import facegraph
from facegraph.clustering.registry import METHODS
from facegraph.vectors import unit_rows
from shared_data import people

pytestmark = pytest.mark.usefixtures("compiled_methods")

# So alike that the seed and the settings matter.
HARD, _ = people([10] * 15, spread=0.17)
NOT_FOR_COSINES = {
    "check_estimators_dtypes": "Rounding its data to integers makes a zero vector, which has no direction."
}


@pytest.mark.parametrize("method", METHODS)
def test_a_record_repeats_its_partition(method):
    knobs = METHODS[method].knobs
    settings = {name: value for name, value in {"clusters": 15, "seed": 7}.items() if name in knobs}
    first = facegraph.cluster(HARD, method, **settings)
    record = json.loads(json.dumps(first.record))
    assert record["settings"].keys() == knobs.keys() and record["settings"].items() >= settings.items()
    assert (record["applied_threshold"], record["versions"]["facegraph"]) == (first.threshold, facegraph.__version__)
    again = facegraph.repeat(record, HARD)
    assert (again.labels.tolist(), again.record) == (first.labels.tolist(), record)
    assert not any("record" in text for text in again.warnings)


def test_a_repeat_goes_by_the_record_and_says_what_differs():
    first = facegraph.cluster(HARD, "k-means", clusters=15, seed=7)
    other = first.record | {"settings": {"clusters": 15, "seed": 8}, "versions": {"numpy": "1.0"}}
    again = facegraph.repeat(other, HARD)
    assert again.labels.tolist() != first.labels.tolist() and "the record has 1.0" in again.warnings[-1]
    assert "vectors" in facegraph.repeat(first, HARD[::-1]).warnings[-1]
    with pytest.raises(facegraph.FacegraphError, match="not the record"):
        facegraph.repeat({"method": "auto"}, HARD)


def test_a_parquet_output_holds_its_record(offline, tmp_path):
    np.save("faces.npy", HARD)
    offline("cluster faces.npy -o a.parquet --method k-means --set clusters=15 --set seed=7 --record a.json")
    for record in "a.parquet", "a.json":
        assert "differ" not in offline(f"cluster faces.npy -o b.parquet --repeat {record}").stderr
        assert pd.read_parquet("b.parquet").equals(pd.read_parquet("a.parquet"))
    assert (
        facegraph.repeat(tmp_path / "a.parquet", HARD).labels.tolist()
        == pd.read_parquet("a.parquet").identity_id.tolist()
    )
    offline("cluster faces.npy -o b.csv --repeat faces.npy", refused="holds no record")
    offline("cluster faces.npy -o b.csv --repeat a.json -k 3", refused="every option")


def test_compare_gives_the_spread_over_seeds(offline):
    np.save("faces.npy", HARD)
    np.savetxt("labels.txt", truth := np.repeat(np.arange(15), 10), "%d")
    line = "compare faces.npy --truth labels.txt --method k-means --method components --repeats 3"
    seeded, plain = json.loads(offline(f"{line} --json").stdout)
    scores = [
        facegraph.evaluate(facegraph.cluster(HARD, "k-means", clusters=15, seed=seed), truth)["pairwise_f"]
        for seed in (1, 2, 3)
    ]
    expected = {"min": min(scores), "max": max(scores), "mean": np.mean(scores), "sd": np.std(scores, ddof=1)}
    assert seeded["spread"]["pairwise_f"] == pytest.approx(expected) and expected["sd"] > 0
    assert (plain["repeats"], plain["spread"]["pairwise_f"]["sd"]) == (1, 0)
    assert f"({min(scores):.3f} to {max(scores):.3f})" in offline(line).stdout


def test_ready_lists_in_any_form_give_what_our_own_search_does(offline):
    unit = unit_rows(HARD)
    order = np.argsort(-unit @ unit.T)[:, :51]
    theirs = np.stack([order, 1 - np.take_along_axis(unit @ unit.T, order, 1)], axis=1).astype(np.float32)
    matrix = kneighbors_graph(unit, 50, mode="distance")
    np.savez_compressed("knn.npz", data=theirs)
    sparse.save_npz("sparse.npz", matrix)
    own = facegraph.cluster(HARD)
    for lists in "knn.npz", "sparse.npz", matrix, matrix + matrix.T, order[:, ::-1], [tuple(row) for row in theirs]:
        found = facegraph.cluster(HARD, neighbours=lists)
        assert (found.labels.tolist(), found.warnings) == (own.labels.tolist(), own.warnings)
    np.save("faces.npy", HARD)
    offline("cluster faces.npy -o out.csv --neighbours knn.npz")
    assert pd.read_csv("out.csv").identity_id.tolist() == own.labels.tolist()


def test_the_lists_are_what_is_clustered():
    vectors, truth = people([8] * 30, spread=0.03)
    halves = np.arange(240).reshape(-1, 4).repeat(4, axis=0)
    found = facegraph.cluster(vectors, "components", threshold=0.8, neighbours=halves)
    assert found.labels.max() + 1 == 60 and "have 3 neighbours" in found.warnings[0]
    assert (
        facegraph.evaluate(facegraph.cluster(vectors, neighbours=kneighbors_graph(vectors, 10)), truth)["bcubed_f"] == 1
    )
    halves[0] = -1
    assert (
        "1 faces had under 3" in facegraph.cluster(vectors, "components", threshold=0.8, neighbours=halves).warnings[0]
    )


@pytest.mark.parametrize(
    ("lists", "words"),
    [
        (np.zeros((5, 3), int), "lists for 5 faces"),
        (np.full((240, 3), 240), "name the face 240"),
        (np.full((240, 3), 0.5), "not lists"),
        (sparse.eye_array(240), "empty"),
        (sparse.eye_array(7), r"shape \(7, 7\)"),
        (np.random.default_rng(0).integers(240, size=(240, 10)), "no closer"),
        ("nowhere.npz", "does not exist"),
    ],
)
def test_lists_that_cannot_be_these_faces_are_refused(lists, words):
    with pytest.raises(facegraph.FacegraphError, match=words):
        facegraph.cluster(people([8] * 30)[0], neighbours=lists)


@pytest.mark.slow
def test_the_estimator_passes_scikit_learns_checks():
    results = check_estimator(facegraph.FaceClusterer(), expected_failed_checks=NOT_FOR_COSINES, on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []
    assert {one["check_name"] for one in results if one["status"] == "xfail"} == NOT_FOR_COSINES.keys()


def test_the_estimator_is_cluster_in_a_pipeline():
    estimator = facegraph.FaceClusterer("rank-order", k=10, settings={"distance": 0.6})
    labels = make_pipeline(Normalizer(), estimator).fit_predict(pd.DataFrame(HARD))
    assert labels.tolist() == facegraph.cluster(HARD, "rank-order", k=10, distance=0.6).labels.tolist()
    assert pickle.loads(pickle.dumps(estimator)).result_.record["k"] == 10

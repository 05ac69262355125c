"""`tune` and `compare`, and the commands that read a stored collection."""

import json
from pathlib import Path

import numpy as np
import pytest

import facegraph
from facegraph.clustering.registry import METHODS
from facegraph.ingest.faces import Faces
from facegraph.metrics.scores import overall
from facegraph.services.faces import add_faces
from facegraph.services.offline import study
from facegraph.services.offline.source import stored_source
from platform_data import load, membership, run
from shared_data import shared


@pytest.mark.slow
def test_tuning_on_a_third_of_the_labels_helps_all_faces_and_searches_once(offline, monkeypatch):
    vectors, labels = shared("faces/cfp-arc.npy"), shared("faces/cfp-arc.labels.txt")
    truth, searches, search = np.loadtxt(labels, int), [], study.search_in_parts
    monkeypatch.setattr(study, "search_in_parts", lambda *given: searches.append(1) or search(*given))
    np.savetxt("some.txt", np.where(np.arange(len(truth)) % 3, -1, truth), "%d")

    options = offline("tune --truth some.txt --method rank-order", vectors).stdout
    assert len(searches) == 1
    offline(f"cluster -o out.csv {options}", vectors)
    scores = json.loads(offline("evaluate out.csv --json --truth", labels).stdout)
    assert overall(scores) >= 0.775  # the best of a plain version, chosen with every label


@pytest.mark.parametrize("method", METHODS)
def test_tuned_options_give_the_scores_that_were_promised(offline, face_files, method):
    tuned = json.loads(offline(f"tune faces.npy --truth labels.txt --json --method {method}").stdout)
    offline(f"cluster faces.npy -o out.csv {tuned['options']}")
    assert json.loads(offline("evaluate out.csv --truth labels.txt --json").stdout) == tuned["scores"]
    assert overall(tuned["scores"]) > 0.9


def test_tuning_leaves_given_options_alone_and_needs_enough_labels(offline, face_files):
    options = offline("tune faces.npy --truth labels.txt --method rank-order -k 7 --set distance=0.01").stdout
    assert "-k 7 " in options and "--set distance=0.01" in options
    np.savetxt("labels.txt", np.arange(100), "%d")
    offline("tune faces.npy --truth labels.txt", refused="two faces of one")


def test_compare_runs_every_method_and_its_rows_can_be_repeated(offline, face_files):
    rows = json.loads(offline("compare faces.npy --truth labels.txt --json").stdout)
    assert [row["method"] for row in rows] == list(METHODS)
    for row in rows:
        offline(f"cluster faces.npy -o out.csv {row['options']}")
        assert json.loads(offline("evaluate out.csv --truth labels.txt --json").stdout).items() <= row.items()


def test_compare_without_labels_shows_agreement_with_the_first(offline, face_files):
    lines = offline("compare faces.npy --method auto --method components:threshold=0.99,k=5").stdout.splitlines()
    assert [line.split()[:3] for line in lines] == [
        ["Method", "Agreement", "Identities"],
        ["auto", "1.000", "16"],
        ["components", f"{2 * 0.16 / 1.16:.3f}", "100"],
    ]
    assert lines[2].endswith("--threshold 0.99 -k 5")


def test_a_stored_collection_is_scored_compared_and_reported(offline, face_files, deps, cli, workers, cypher, name):
    def stored(line, **more):
        return offline(f"{line} -c {name} --truth labels.txt", env=cli.env, **more).stdout

    stored("evaluate", refused=name)
    load(deps, name, face_files.vectors)
    stored("evaluate", refused="no identities yet")
    run(deps, name, method="components", threshold=0.76)
    homes, found = membership(cypher, name), facegraph.cluster(face_files.vectors, "components", threshold=0.76)

    expected = facegraph.evaluate(found, face_files.truth)
    assert 0.1 < expected["pairwise_f"] < 0.99
    assert json.loads(stored("evaluate --json")) == pytest.approx(expected)
    query = "MATCH (i:Identity {collection: $name, id: $id}) RETURN properties(i)"
    for label, home in dict(zip(found.labels, homes.values(), strict=True)).items():
        [[properties]] = cypher(query, name=name, id=home)
        measures = {key: values[label] for key, values in found.measures.items()}
        assert {key: properties[key] for key in measures} == pytest.approx(measures, abs=1e-4)

    first, second = json.loads(stored("compare --method auto --json"))
    assert (first["method"], second["bcubed_f"]) == ("(stored)", 1)
    assert first["bcubed_f"] == pytest.approx(expected["bcubed_f"])
    assert stored("tune --method infomap").startswith("--method infomap --threshold")
    stored("report")
    assert max(homes.values(), key=list(homes.values()).count) in Path("report.html").read_text("utf-8")


def test_a_stored_collection_is_studied_with_the_evidence_that_a_run_has(face_files, deps, name):
    rows = np.arange(100)
    given = Faces([f"f{row}" for row in rows], face_files.vectors, model="dlib", weak=rows % 7 == 0, photo=rows // 2)
    add_faces(deps, name, given, actor="test", live=False)
    stored = stored_source(deps, name, actor="test").faces
    assert stored.model == "dlib" and np.array_equal(stored.weak, given.weak)
    assert np.array_equal(stored.photo[:, None] == stored.photo, given.photo[:, None] == given.photo)

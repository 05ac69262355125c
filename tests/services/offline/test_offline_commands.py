"""`cluster`, `evaluate` and `methods`, which need no server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import facegraph
from facegraph.clustering.registry import METHODS

DOCS = Path(__file__).resolve().parents[3] / "docs"


def test_cluster_writes_every_face_in_order_and_evaluate_scores_it(offline, face_files):
    result = offline("cluster faces.npy -o out.csv")
    assert result.stdout == "Faces: 100. Identities: 16, of which 12 with several faces. Written to out.csv.\n"
    table, found = pd.read_csv("out.csv"), facegraph.cluster(face_files.vectors)
    assert list(table) == ["face_id", "identity_id", "confidence", "identity_quality"]
    assert table.face_id.tolist() == [f"faces:{row}" for row in range(100)]
    assert table.identity_id.tolist() == found.labels.tolist() == face_files.truth.tolist()
    assert table.identity_quality.to_numpy() == pytest.approx(found.quality[found.labels], abs=1e-4)

    scores = json.loads(offline("evaluate out.csv --truth labels.txt --json").stdout)
    assert scores == facegraph.evaluate(found, face_files.truth)
    assert re.search(r"BCubed +1.0000 +1.0000 +1.0000", offline("evaluate out.csv --truth labels.txt").stdout)


def test_a_threshold_is_estimated_and_printed_only_where_one_is_needed(offline, face_files):
    for method in ("chinese-whispers", "infomap"):
        said = offline(f"cluster faces.npy -o out.csv --method {method}").stderr
        assert 0.2 < float(re.search(r"Estimated threshold: (0\.\d+)", said)[1]) < 0.75
    for options in ("--method rank-order", "--method infomap --threshold 0.5"):
        assert "Estimated" not in offline(f"cluster faces.npy -o out.csv {options}").stderr
    assert list(pd.read_csv("out.csv")) == ["face_id", "identity_id"]


def test_the_real_command_loads_nothing_of_the_server(face_files, tmp_path):
    line = ["-X", "importtime", "-m", "facegraph", "cluster", "faces.npy", "-o", "out.csv", "--method", "infomap"]
    done = subprocess.run([sys.executable, *line], cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.M))
    assert "numpy" in loaded and not loaded & {"neo4j", "celery", "flask", "matplotlib"}
    assert pd.read_csv(tmp_path / "out.csv").identity_id.tolist() == face_files.truth.tolist()


@pytest.mark.parametrize(("value", "reason"), [(np.nan, "NaN"), (np.inf, "infinite"), (0, "zeros")])
def test_a_bad_vector_is_refused_with_its_row_and_the_old_output_stays(offline, face_files, value, reason):
    face_files.vectors[7] = value
    np.save("faces.npy", face_files.vectors)
    Path("out.csv").write_text("earlier")
    assert re.search(r"[Rr]ow 7\b", offline("cluster faces.npy -o out.csv", refused=reason).stderr)
    assert Path("out.csv").read_text() == "earlier"
    with pytest.raises(facegraph.FacegraphError, match=f"row 7.*{reason}"):
        facegraph.cluster(face_files.vectors)

    assert "Skipped" in offline("cluster faces.npy -o out.csv --skip-invalid").stderr
    assert pd.read_csv("out.csv").face_id.tolist() == [f"faces:{row}" for row in range(100) if row != 7]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster faces.npy -o out.csv --method dbscan", "Choose one of: auto, chinese-whispers"),
        ("cluster faces.npy -o out.csv --method online --set fuse=3", "a number from 0 to 2"),
        ("cluster faces.npy -o out.csv --set fuse", "NAME=VALUE"),
        ("cluster faces.npy -o out.csv --threshold 95", "from -1 to 1"),
        ("cluster faces.npy -o out.csv --dimension 512", "512"),
        ("cluster faces.npy -o out.ods", ".csv"),
        ("cluster faces.npy -o nowhere/out.csv", "nowhere"),
        ("cluster absent.npy -o out.csv", "absent.npy"),
        ("evaluate labels.txt --truth labels.txt", "lacks the columns face_id and identity_id"),
        ("evaluate --truth labels.txt", "Name either a file or"),
        ("tune faces.npy --truth labels.txt --method leiden --set size=2", "Choose from: resolution, seed"),
        ("compare faces.npy --tune", "needs labels"),
        ("compare faces.npy --method rank-order:k=many", "k a whole number"),
        ("compare -c case --skip-invalid", "for a file"),
        ("report faces.npy -o faces.npy", "would be overwritten"),
        ("report faces.npy --identities out.csv -k 5", "Leave out either"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(offline, face_files, line, message):
    offline(line, refused=message)
    assert {path.name for path in Path().iterdir()} == {"faces.npy", "labels.txt"}


def test_evaluate_takes_partial_labels_by_id_and_videos_from_a_column(offline):
    Path("out.csv").write_text("face_id,identity_id,video\na,0,x\nb,0,x\nc,0,y\nd,1,y\ne,1,\nf,1,\n")
    Path("truth.csv").write_text("id,label\nd,Ann\nc,Bo\nb,Ann\na,Ann\n")
    scores = json.loads(offline("evaluate out.csv --truth truth.csv --json").stdout)
    assert (scores["pairwise_precision"], scores["pairwise_recall"]) == pytest.approx((1 / 5, 1 / 3))
    assert (scores["recall_within_videos"], scores["recall_across_videos"]) == (1, 0)
    ignoring = json.loads(offline("evaluate out.csv --truth truth.csv --json --unlabelled ignore").stdout)
    assert ignoring["pairwise_precision"] == pytest.approx(1 / 3)

    offline("evaluate out.csv --truth truth.csv --videos clip", refused="'clip' is neither")
    Path("short.txt").write_text("0\n0\n1\n")
    assert re.search(r"\b3\b.*\b6\b", offline("evaluate out.csv --truth short.txt", refused="short.txt").stderr)


def test_every_method_and_setting_is_listed_and_documented(offline):
    text, page = offline("methods").stdout, (DOCS / "reference" / "methods.md").read_text("utf-8")
    described = json.loads(offline("methods --json").stdout)
    assert [method["name"] for method in described] == list(METHODS)
    for method in described:
        assert method["summary"] and method["summary"] in text
        for name in (method["name"], *(knob["name"] for knob in method["settings"])):
            assert name in text and f"`{name}`" in page


def test_the_python_page_runs_and_covers_the_public_names(face_files, offline):
    page = (DOCS / "python.md").read_text("utf-8")
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), {})
    page = (DOCS / "reference" / "python.md").read_text("utf-8")
    assert all(f"facegraph.{name}" in page for name in facegraph.__all__)
    assert all(f"`{name}`" in page for name in facegraph.Result.__dataclass_fields__)

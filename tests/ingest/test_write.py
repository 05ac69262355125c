import csv

import igraph
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from facegraph.errors import InvalidInput
from facegraph.ingest.graphml import write_graphml
from facegraph.ingest.read import read_faces
from facegraph.ingest.write import write_faces

COLUMNS = ["face_id", "identity_id", "confidence", "identity_quality", "metadata", "embedding"]
X = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)

TRICKY = [
    "007",
    "=1+1",
    "'=1",
    "-5",
    "true",
    "NaN",
    " a ",
    "a\r\nb",
    "a;b",
    "id",
    "Face ID",
    "meta_x",
    "embedding",
    "e1",
]
text = st.sampled_from(TRICKY) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | text
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(text, scalars, max_size=2)
faces = st.dictionaries(text.filter(str.strip), st.dictionaries(text, values, max_size=3), min_size=1, max_size=4)


def rows(metadata_by_id):
    for (face_id, metadata), vector in zip(metadata_by_id.items(), X, strict=False):
        yield dict(zip(COLUMNS, [face_id, "p1", np.float32(0.9), None, metadata, vector], strict=True))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".jsonl"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(faces)
@example({face_id: dict.fromkeys(TRICKY, face_id) for face_id in TRICKY[:4]})
def test_an_export_imports_again(tmp_path_factory, suffix, faces):
    path = tmp_path_factory.getbasetemp() / f"export{suffix}"
    write_faces(path, COLUMNS, rows(faces))
    back = read_faces(path)
    assert back.ids == list(faces)
    assert (back.metadata or [{}] * len(faces)) == list(faces.values())
    assert np.array_equal(back.embeddings, X[: len(faces)])


def test_other_tools_read_an_export(tmp_path):
    for name, read in (("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)):
        write_faces(tmp_path / name, COLUMNS, rows({"a": {"camera": 3, "confidence": "high"}, "b": {"camera": 4}}))
        frame = read(tmp_path / name)
        assert frame[["face_id", "confidence", "camera"]].to_numpy().tolist() == [["a", 0.9, 3], ["b", 0.9, 4]]
        assert frame["meta_confidence"][0] == "high"


def test_no_cell_is_a_formula(tmp_path):
    write_faces(tmp_path / "a.csv", COLUMNS[:5], rows({"=A1": {"@key": "+cmd", "n": -5}}))
    header, row = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert (header[4], row[0], row[4:]) == ("'@key", "'=A1", ["'+cmd", "-5"])


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def failing():
        yield from rows({"a": {}})
        raise InvalidInput("stopped")

    (tmp_path / "a.jsonl").write_text("old")
    with pytest.raises(InvalidInput, match="stopped"):
        write_faces(tmp_path / "a.jsonl", COLUMNS, failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_graphml_opens_in_another_tool(tmp_path):
    nodes = [{"id": "a<b", "confidence": 0.5, "metadata": {"note": "R&D\x01", "size": 3}}, {"id": "007"}]
    write_graphml(tmp_path / "a.graphml", nodes, [{"source": "a<b", "target": "007", "weight": 0.75, "used": True}])
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "a.graphml"))
    assert graph.vs["id"] == ["a<b", "007"]
    assert graph.vs[0].attributes() == {"id": "a<b", "confidence": 0.5, "note": "R&D\\u0001", "meta_size": 3}
    assert (graph.get_edgelist(), graph.es[0].attributes()) == ([(0, 1)], {"weight": 0.75, "used": True})

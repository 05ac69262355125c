import json

import numpy as np
import pandas as pd
import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.read import read_faces

X = np.array([[0.5, -0.25, 0.125], [0.75, 0.5, -1.5], [-0.5, 1.25, 0.25]], np.float32)
IDS = ["007", "1e5", "José"]
METADATA = [{"label": 4, "score": 0.5}, {"label": 4, "score": 1.5}, {"label": 9, "score": 2.25}]
ROWS = "007,4,0.5,0.5,-0.25,0.125\n1e5,4,1.5,0.75,0.5,-1.5\nJosé,9,2.25,-0.5,1.25,0.25\n"
CLEAN = "id,label,score,e0,e1,e2\n" + ROWS
BARE = "0.5,-0.25,0.125\n0.75,0.5,-1.5\n-0.5,1.25,0.25\n"
FRAME = pd.DataFrame(METADATA).assign(id=IDS, embedding=X.tolist())


@pytest.fixture
def read(tmp_path):
    def read(text, name="faces.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_faces(tmp_path / name, **options)

    return read


def check(faces):
    assert (faces.ids, faces.metadata) == (IDS, METADATA)
    assert np.array_equal(faces.embeddings, X)


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header case and spaces": " ID ,label , score, E0,E1 ,E2\n" + ROWS,
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "title": "Embeddings,,,,,\nModel,ArcFace,,,,\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "guarded id": CLEAN.replace("007", '"=""007"""'),
    "pandas list": FRAME.to_csv(),
    "pandas list with decimal commas": FRAME.to_csv(sep=";", decimal=","),
    "pandas arrays": FRAME.assign(embedding=list(X)).to_csv(index=False),
    "pgvector": FRAME.to_csv(index=False).replace(", ", ","),
    "postgres array": FRAME.to_csv(index=False).replace("[", "{").replace("]", "}"),
    "columns out of order": pd.DataFrame(METADATA).assign(e2=X[:, 2], id=IDS, e0=X[:, 0], e1=X[:, 1]).to_csv(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it(read, form):
    check(read(SAVED[form]))


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table"])
def test_json_from_pandas(read, orient):
    check(read(FRAME.to_json(orient=orient, **({"index": False} if orient == "table" else {})), "faces.json"))


def test_json_lines_and_parquet(read, tmp_path):
    check(read(FRAME.to_json(orient="records", lines=True), "faces.jsonl"))
    check(read(FRAME.to_json(orient="records", indent=1), "faces.jsonl"))
    FRAME.to_parquet(tmp_path / "faces.parquet")
    check(read_faces(tmp_path / "faces.parquet"))


def test_deepface_output(read):
    area = {"x": 1, "y": 2, "w": 30, "h": 40, "left_eye": None}
    records = [{"embedding": row, "facial_area": area, "face_confidence": 0.9} for row in X.tolist()]
    for document in (records, [records[:2], records[2:]], {"results": records}):
        faces = read(json.dumps(document), "faces.json")
        assert np.array_equal(faces.embeddings, X)
        assert faces.metadata[2] == {"facial_area": area, "face_confidence": 0.9}


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        BARE.replace(",", " "),
        "My faces,,\n" + BARE,
        pd.DataFrame(X).to_csv(),
        pd.DataFrame(X).to_csv(index=False),
    ],
)
def test_numbers_alone(read, text):
    faces = read(text)
    assert (faces.ids[2], faces.metadata) == ("faces:2", None)
    assert np.array_equal(faces.embeddings, X)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (pd.DataFrame(X).to_csv(header=False), "id, index or label"),
        ("n/a" + BARE[3:], "line 1.*'n/a' is not a number"),
        (BARE.replace("0.125", ""), "line 1.*empty value"),
        (BARE.replace("\n", ",\n") + "0.1,0.2,0.3,0.4\n", "line 4.*more values"),
        (CLEAN.replace("1e5", "007"), "line 3.*duplicate"),
        (CLEAN.replace("1e5", "1.23457E+17"), "spreadsheet has rounded"),
        (CLEAN.replace("e2", "e3"), "number 2 should come"),
        (CLEAN.replace("label", "ID"), "twice"),
        (CLEAN.replace(",-1.5", ""), "line 3.*6 columns"),
        (CLEAN.replace("0.75", '"0,75"'), "mix decimal commas and points"),
        (CLEAN + "x,1,1,0.25,0.25,0.5\nSumme,18,5.25,1,1.75,-0.625\n", "line 6.*totals"),
        ('id,embedding\na,"[0.1 0.2 ... 0.3]"\n', "cut short with “...”"),
        ("id,age,height\na,30,1.8\nb,40,1.7\n", "no embedding among"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


def test_skip_invalid_keeps_the_good_rows(read):
    faces = read(CLEAN.replace("\n1e5", "\nbad,1,1,x,1,1\nshort,1\n1e5") + "007,1,1,1,1,1\n", skip_invalid=True)
    check(faces)
    assert [line[:6] for line in faces.skipped] == ["line 3", "line 4", "line 7"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["01", "2"], ["01", "2"]),
        (["NaN", "2"], [None, 2]),
        (["None", "Ann"], ["None", "Ann"]),
        (["1.234,5", "0,5"], [1234.5, 0.5]),
        (["1,234.5", "0.5"], [1234.5, 0.5]),
        (["1,234", "2"], ["1,234", "2"]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_a_columns_type_is_never_guessed_from_doubtful_values(read, cells, values):
    faces = read("v;embedding\n" + "".join(f"{cell};[0.5, 0.25]\n" for cell in cells))
    assert [row["v"] for row in faces.metadata] == values


def test_the_notes_say_how_a_file_was_understood(read):
    notes = " ".join(read("Report\n" + SAVED["decimal commas"].replace("2,25", "high")).notes)
    for fact in (
        "3 faces with 3 values",
        "semicolons",
        "Line 1 is passed over",
        "'e0' to 'e2'",
        "column 'id'",
        "'high'",
    ):
        assert fact in notes

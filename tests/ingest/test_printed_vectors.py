"""Vectors as programs print them, at a real length, so that NumPy wraps them over lines."""

import json
import pprint
import textwrap

import numpy as np
import pandas as pd
import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.read import read_faces

X = np.random.default_rng(0).normal(scale=0.1, size=(20, 128))
IDS = [f"f{row}" for row in range(20)]


def commas(vector):
    return np.array2string(vector, separator=", ")


def wrapped(vector, separator=" ", width=90):
    return textwrap.fill(separator.join(f"{value:+.8f}" for value in vector), width)


PRINTED = {
    "NumPy's str": str,
    "NumPy's repr": lambda vector: repr(vector.astype(np.float32)),
    "exponents": lambda vector: np.array2string(vector, formatter={"float": "{:.7e}".format}),
    "batch of one": lambda vector: str(vector[None]),
    "list of one array": lambda vector: str([vector]),
    "list": lambda vector: str(vector.tolist()),
    "pprint": lambda vector: pprint.pformat(vector.tolist()),
    "indented JSON": lambda vector: json.dumps(vector.tolist(), indent=2),
    "PyTorch": lambda vector: f"tensor({commas(vector[None])}, device='cuda:0',\n       grad_fn=<DivBackward0>)",
    "dlib's repr": lambda vector: f"dlib.vector({vector.tolist()})",
}
IN_A_CELL = PRINTED | {
    "list of NumPy's numbers": lambda vector: str(list(vector)),
    "list of tensors": lambda vector: "[" + ", ".join(f"tensor({value}, device='cuda:0')" for value in vector) + "]",
    "list of strings": lambda vector: str([str(value) for value in vector]),
    "tuple": lambda vector: str(tuple(vector.tolist())),
    "TensorFlow's str": lambda vector: f"tf.Tensor(\n{vector}, shape=(128,), dtype=float32)",
    "TensorFlow's repr": lambda vector: (
        f"<tf.Tensor: shape=(128,), dtype=float64, numpy=\n{vector!r}>"[:-2] + ", dtype=float32)>"
    ),
    "dlib's str": lambda vector: "\n".join(map(str, vector)),
    "R": lambda vector: f"c({wrapped(vector, ', ')})",
    "Julia": lambda vector: f"Float32{vector.tolist()}",
    "no brackets": wrapped,
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="faces.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_faces(tmp_path / name, **options)

    return read


def check(faces, ids=IDS):
    assert (faces.ids, faces.skipped) == (ids, [])
    np.testing.assert_allclose(faces.embeddings, X, atol=1e-7)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "lineterminator": "\r\n"}, {"sep": "\t"}], ids=str)
@pytest.mark.parametrize("form", IN_A_CELL)
def test_a_printed_vector_in_a_cell(read, form, options):
    frame = pd.DataFrame({"id": IDS, "embedding": map(IN_A_CELL[form], X), "note": "see\n[1, 2]\nand [3"})
    faces = read(frame.to_csv(index=False, **options))
    check(faces)
    assert faces.metadata[-1] == {"note": frame.note[0]}


@pytest.mark.parametrize("form", PRINTED)
def test_a_printed_vector_with_no_quotes(read, form):
    rows = [f"{name},{PRINTED[form](vector)}\n" for name, vector in zip(IDS, X, strict=True)]
    check(read("".join(["id,embedding\n", *rows])))
    check(read("".join(rows)))
    check(read("\n".join(map(PRINTED[form], X)), "f.txt"), [f"f:{row}" for row in range(20)])


def test_a_bad_row_is_named_by_its_first_line(read):
    before = f"id,embedding\na,{X[0]}\nb,{X[1]}\n"
    (skipped,) = read(f"{before}c,{X[2][:100]}\n", skip_invalid=True).skipped
    assert skipped.startswith(f"line {len(before.splitlines()) + 1} (face 'c'): its embedding has 100 values")


@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (pd.DataFrame({"id": IDS, "embedding": list(np.tile(X, 16))}).to_csv(), "cut short with “...”.*tolist"),
        (str(X), "cut short with “...”"),
        (pd.DataFrame({"embedding": [str(row.tolist())[:900] for row in X]}).to_csv(), "cut short"),
        (pd.DataFrame({"embedding": list(X.reshape(10, 2, 128))}).to_csv(), "No row"),
        ("\n".join(map(wrapped, X)), "20 of 380 rows unreadable, the rest may be misread"),
        ("id,embedding\n" + "\n".join(f"f,{wrapped(row, width=999)}" for row in X), "the rest may be misread"),
    ],
    ids=["dots", "dots in a matrix", "no end", "two in a cell", "wrapped", "wrapped below a header"],
)
def test_a_file_that_would_be_misread_is_refused_even_with_skip_invalid(read, text, cause, skip):
    with pytest.raises(InvalidInput, match=cause):
        read(text, skip_invalid=skip)


def test_the_dimension_vouches_for_the_rows_that_can_be_read(read):
    faces = read("0.5,0.25\n0.5,y\n0.75\n", dimension=2, skip_invalid=True)
    assert (faces.embeddings.tolist(), len(faces.skipped)) == ([[0.5, 0.25]], 2)


def test_photos_with_no_face_cast_no_doubt_on_the_rest(read):
    faces = read(f"id,embedding\na,\nb,[]\nc,None\nd,{X[0]}\n", skip_invalid=True)
    assert (faces.ids, len(faces.skipped)) == (["d"], 3)


@pytest.mark.parametrize("form", [np.ndarray.tolist, lambda vector: dict(enumerate(vector.tolist()))])
def test_json_from_face_api(read, form):
    unnamed = [f"faces:{row}" for row in range(20)]
    check(read(json.dumps([{"descriptor": form(row)} for row in X]), "faces.json"), unnamed)
    assert read(json.dumps({"descriptor": form(X[0])}, sort_keys=True), "faces.json").embeddings.shape == (1, 128)

    people = [{"label": f"p{n}", "descriptors": list(map(form, rows))} for n, rows in enumerate(np.split(X, 4))]
    for text in json.dumps(people), json.dumps({"distanceThreshold": 0.6, "labeledDescriptors": people}):
        faces = read(text, "faces.json")
        check(faces, unnamed)
        assert faces.metadata == [{"label": f"p{row // 5}"} for row in range(20)]

import pickle
import shlex
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

from facegraph.cli import main
from facegraph.errors import InvalidInput
from facegraph.ingest.read import read_faces

X = np.random.default_rng(0).normal(size=(6, 8)).astype(np.float32)


def saved(path, array):
    np.save(path, array)
    return path


def test_a_bare_array_gets_ids_from_its_name(tmp_path):
    faces = read_faces(saved(tmp_path / "lfw.npy", X))
    assert faces.ids == [f"lfw:{row}" for row in range(6)]
    assert np.array_equal(faces.embeddings, X)


def test_a_large_array_is_mapped_and_not_copied(tmp_path):
    path = tmp_path / "large.npy"
    array = np.lib.format.open_memmap(path, "w+", np.float32, (50_000, 512))
    array[:] = np.random.default_rng(0).normal(size=512)
    tracemalloc.start()
    faces = read_faces(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 5
    array[7, 0] = 123
    assert faces.embeddings[7, 0] == 123


def test_npz_gives_ids_and_metadata(tmp_path):
    np.savez(tmp_path / "a.npz", embeddings=X, ids=["007", *"abcde"], label=np.arange(6), version=3)
    faces = read_faces(tmp_path / "a.npz")
    assert (faces.ids[0], faces.metadata[2]) == ("007", {"label": 2})
    assert np.array_equal(faces.embeddings, X)
    assert any("'version' is passed over" in note for note in faces.notes)


def test_bin_takes_its_labels_from_the_benchmarks_layout(tmp_path):
    for folder in ("features", "labels"):
        (tmp_path / folder).mkdir()
    path = tmp_path / "features/part1.bin"
    X.tofile(path)
    (tmp_path / "labels/part1.meta").write_text("0\n0\n1\n1\n2\n2\n")
    faces = read_faces(path, dimension=8)
    assert np.array_equal(faces.embeddings, X)
    assert faces.metadata[2] == {"label": "1"}
    for dimension, cause in ((None, "--dimension.*suggest 8"), (4, "12 faces, but .* 6 labels"), (5, "not whole rows")):
        with pytest.raises(InvalidInput, match=cause):
            read_faces(path, dimension=dimension)


@pytest.mark.parametrize("scale", [0.05, 1, 30])
@pytest.mark.parametrize("made_as", ["float16", "float32", "float64"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_bin_of_another_number_type_is_never_read_as_float32(tmp_path, dtype, made_as, scale):
    values = np.random.default_rng(0).normal(scale=scale, size=(20, 128)).astype(made_as).astype(dtype)
    values.tofile(path := tmp_path / "a.bin")
    assert np.array_equal(read_faces(path, dimension=128, dtype=dtype).embeddings, values)
    if dtype == "float32":
        assert np.array_equal(read_faces(path, dimension=128).embeddings, values)
    else:
        with pytest.raises(InvalidInput, match=f"look like {dtype}: give --dtype {dtype}"):
            read_faces(path, dimension=128, skip_invalid=True)


def test_bin_of_whole_numbers_needs_its_type(tmp_path):
    np.random.default_rng(0).normal(scale=20, size=(20, 128)).astype(np.int8).tofile(tmp_path / "a.bin")
    command = ["import", str(tmp_path / "a.bin"), "-c", "any", "--dry-run", "--dimension", "128"]
    assert "Name their type with --dtype" in CliRunner().invoke(main, command).stderr
    assert "20 faces with 128 values" in CliRunner().invoke(main, [*command, "--dtype", "int8"]).stdout


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinite"), (0, "all zeros")])
def test_a_bad_row_stops_the_read_or_is_reported(tmp_path, value, cause):
    path = saved(tmp_path / "a.npy", np.where(np.arange(6)[:, None] == 2, value, X))
    with pytest.raises(InvalidInput, match=f"row 2 .*{cause}.*--skip-invalid"):
        read_faces(path)
    faces = read_faces(path, skip_invalid=True)
    assert faces.ids == ["a:0", "a:1", "a:3", "a:4", "a:5"]
    assert np.array_equal(faces.embeddings, np.delete(X, 2, axis=0))
    assert [cause in line for line in faces.skipped] == [True]


def test_a_column_of_labels_is_a_dimension_only_on_request(tmp_path):
    path = saved(tmp_path / "a.npy", np.column_stack([X, [1, 1, 2, 2, 3, 3]]))
    with pytest.raises(InvalidInput, match=r"Value 9 .* id, index or label"):
        read_faces(path)
    assert read_faces(path, dimension=9).embeddings.shape == (6, 9)


@pytest.mark.parametrize(("name", "written"), [("a.pkl", "a-plain.json"), ("a.npy", "a-plain.npy")])
def test_a_pickle_is_refused_with_a_line_that_converts_it(tmp_path, name, written):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(X))
    np.save(tmp_path / "a.npy", X.astype(object))
    with pytest.raises(InvalidInput, match="can run any code") as refusal:
        read_faces(tmp_path / name)
    subprocess.run([sys.executable, *shlex.split(str(refusal.value).splitlines()[-1])[1:]], cwd=tmp_path, check=True)
    assert np.array_equal(read_faces(tmp_path / written).embeddings, X)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", b"", "is empty"),
        ("a.npy", b"0.1,0.2\n", "not a whole NumPy file"),
        ("a.npy", b"\x93NUMPY\x01\x00v\x00{'descr'", "not a whole NumPy file"),
        ("a.npz", b"PK\x03\x04cut", "not a whole NumPy file"),
        ("a.parquet", b"PAR1cut", "not a whole Parquet file"),
        ("a.json", b'[{"embedding": [1', "not valid JSON"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.csv", "id,e0,e1".encode("utf-16"), "UTF-8"),
        ("a.csv", "id,e0,e1\nJosé,0.5,0.1".encode("cp1252"), "not UTF-8"),
        ("a.xlsx", b"PK", "spreadsheet"),
        ("a.csv.gz", b"\x1f\x8b", "compressed"),
        ("a.dat", b"1", "suffix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        read_faces(tmp_path / name)

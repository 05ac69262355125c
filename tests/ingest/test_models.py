import bz2
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from facegraph.cli import main
from facegraph.errors import InvalidInput
from facegraph.ingest.media import download, resolve_model
from facegraph.ingest.media.models import LANDMARKS
from facegraph.settings import Settings
from photo_files import portraits


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield tmp_path / "mirror", f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_download_keeps_only_a_file_that_matches_its_checksum(tmp_path, mirror, dlib_model):
    served, url = mirror
    folder = tmp_path / "models"
    folder.mkdir()
    shutil.copy(dlib_model.recogniser, folder)
    run = partial(CliRunner().invoke, main, env={"FACEGRAPH_MODELS": str(folder)})

    assert "404" in run(["models", "download", "--from", url]).stderr
    (served / f"{LANDMARKS}.bz2").write_bytes(bz2.compress(b"something else"))
    assert "checksum" in run(["models", "download", "--from", url]).stderr
    assert [path.name for path in folder.iterdir()] == [dlib_model.recogniser.name]
    assert "facegraph models download" in run(["models", "list"]).stdout

    (served / f"{LANDMARKS}.bz2").write_bytes(bz2.compress(dlib_model.landmarks.read_bytes(), 1))
    assert run(["models", "download", "--from", url]).exit_code == 0
    assert "the default is dlib" in run(["models", "list"]).stdout


def test_a_model_is_chosen_by_name(onnx_model):
    settings = Settings(models=onnx_model.recogniser.parent)
    assert onnx_model.name.startswith("arcface:")
    assert {resolve_model(settings, name) for name in ("arcface", onnx_model.name, "fr_feature.onnx")} == {onnx_model}
    assert resolve_model(settings, "dlib").dimension == 128
    with pytest.raises(InvalidInput, match="'arcface:0000' is not in"):
        resolve_model(settings, "arcface:0000")


def wanting_0_to_255(graph):
    """As MXNet exports a recogniser: it scales the pixels itself."""
    first = graph.node[0]
    graph.initializer.extend(from_array(np.float32(value), name) for name, value in (("half", 127.5), ("one", 1)))
    graph.node.insert(0, make_node("Sub", ["halves", "one"], ["scaled"]))
    graph.node.insert(0, make_node("Div", [first.input[0], "half"], ["halves"]))
    first.input[0] = "scaled"


def with_two_outputs(graph):
    graph.output.append(onnx.ValueInfoProto(name=graph.node[0].output[0]))


def reshaped(place, size):
    def change(graph):
        graph.input[0].type.tensor_type.shape.dim[place].dim_value = size

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (wanting_0_to_255, "it wants pixels from 0 to 255"),
        (with_two_outputs, "its inputs and outputs number 1 and 2"),
        (reshaped(2, 111), "it takes a tensor(float) of the shape [1, 3, 111, 112]"),
        (reshaped(0, 8), "it fails on one picture"),
    ],
)
def test_a_model_that_cannot_be_used_is_passed_over_with_the_cause(tmp_path, onnx_model, dlib_model, change, cause):
    folder = shutil.copytree(dlib_model.recogniser.parent, tmp_path / "models")
    model = onnx.load(onnx_model.recogniser)
    change(model.graph)
    onnx.save(model, folder / "other.onnx")
    run = partial(CliRunner().invoke, main, env={"FACEGRAPH_MODELS": str(folder)})
    cluster = ["cluster", str(portraits(0)[0]), "-o", str(tmp_path / "out.csv"), "--method", "components"]

    listed, by_default, by_name = run(["models", "list"]), run(cluster), run([*cluster, "--model", "other.onnx"])
    assert all(f"other.onnx is passed over: {cause}" in done.stderr for done in (listed, by_default, by_name))
    assert "The model is dlib" in by_default.stderr
    assert (by_default.exit_code, by_name.exit_code) == (0, 1)


def test_a_model_named_for_bgr_comes_with_a_warning(tmp_path, onnx_model):
    shutil.copy(onnx_model.landmarks, tmp_path)
    shutil.copy(onnx_model.recogniser, tmp_path / "AdaFace_ir50.onnx")
    assert onnx_model.notes == ()
    assert "wants BGR" in resolve_model(Settings(models=tmp_path)).notes[0]


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x07cut")
    with pytest.raises(InvalidInput, match=r"cut\.onnx is not a working ONNX model"):
        resolve_model(Settings(models=tmp_path))


def test_the_demo_fetches_the_models_that_photos_need_before_it_starts_anything(tmp_path, mirror, monkeypatch):
    monkeypatch.setattr(download, "PUBLISHER", mirror[1])
    env = {
        "FACEGRAPH_MODELS": None,
        "FACEGRAPH_CACHE": str(tmp_path / "cache"),
        "FACEGRAPH_HOME": str(tmp_path / "home"),
    }
    said = CliRunner().invoke(main, ["demo", str(tmp_path)], env=env).stderr
    assert f"{mirror[1]}/{LANDMARKS}.bz2 could not be fetched" in said and not (tmp_path / "home").exists()

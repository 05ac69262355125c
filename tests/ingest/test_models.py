import bz2
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from facegraph.cli import main
from facegraph.errors import InvalidInput
from facegraph.ingest.media import download, resolve_model
from facegraph.ingest.media.models import LANDMARKS
from facegraph.settings import Settings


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

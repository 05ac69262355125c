import bz2
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx.helper import make_node
from onnx.numpy_helper import from_array

from facegraph.cli import main
from facegraph.clustering.auto.scale import Scale, known_scale
from facegraph.errors import InvalidInput
from facegraph.face_models import comparable
from facegraph.ingest.media import resolve_model
from facegraph.ingest.media.analysis import analyse
from facegraph.ingest.media.network import with_plain_weights
from facegraph.ingest.media.published import LANDMARKS, PACKS, SFACE, SFACE_FLOAT, YUNET
from facegraph.ingest.media.trial import Unusable, try_out
from facegraph.settings import Settings
from facegraph.vectors import unit_rows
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


def commands(folder):
    return partial(CliRunner().invoke, main, env={"FACEGRAPH_MODELS": str(folder)})


def linked(folder, *paths, **renamed):
    folder.mkdir(exist_ok=True)
    for name, path in ({path.name: path for path in paths} | {f"{k}.onnx": v for k, v in renamed.items()}).items():
        (folder / name).symlink_to(path)
    return Settings(models=folder)


def test_download_keeps_only_a_file_that_matches_its_checksum(tmp_path, mirror, sface_model):
    served, url = mirror
    run = commands(folder := tmp_path / "models")
    assert "404" in (refused := run(["models", "download", "--from", url])).stderr and refused.exit_code == 1
    shutil.copy(sface_model.yunet, served)
    (served / SFACE).write_bytes(b"something else")
    assert "checksum" in (refused := run(["models", "download", "--from", url])).stderr and refused.exit_code == 1
    assert [path.name for path in folder.iterdir()] == [YUNET]
    assert "facegraph models download" in run(["models", "list"]).stdout

    shutil.copy(sface_model.recogniser, served)
    assert run(["models", "download", "--from", url]).exit_code == 0
    assert run(["models", "download", "dlib", "--from", url]).exit_code == 1
    assert "the default is sface:fb143eea0783. The detector is yunet" in run(["models", "list"]).stdout


def test_a_mirror_of_only_dlibs_files_serves(tmp_path, mirror, dlib_model):
    linked(folder := tmp_path / "models", dlib_model.recogniser)
    (mirror[0] / f"{LANDMARKS}.bz2").write_bytes(bz2.compress(dlib_model.landmarks.read_bytes(), 1))
    done = commands(folder)(["models", "download", "--from", mirror[1]])
    assert done.exit_code == 0 and "YuNet and SFace are not there" in done.stderr
    assert "the default is dlib. The detector is hog" in commands(folder)(["models", "list"]).stdout


def test_the_users_own_model_comes_first_then_sface_then_dlib(tmp_path, sface_model, dlib_model, onnx_model):
    def default(*added):
        model = resolve_model(linked(tmp_path, *added))
        return model.name, model.detector

    assert default(dlib_model.recogniser, dlib_model.landmarks) == ("dlib", "hog")
    with pytest.raises(InvalidInput, match="--min-face needs the detector YuNet"):
        resolve_model(Settings(models=tmp_path), min_face=20)
    assert default(sface_model.recogniser, sface_model.yunet) == (sface_model.name, "yunet")
    assert default(onnx_model.recogniser) == (onnx_model.name, "yunet")


def test_sface_in_floats_works_under_its_publishers_name_as_another_model(tmp_path, sface_model):
    onnx.save(with_plain_weights(sface_model.recogniser), tmp_path / SFACE_FLOAT)
    plain = resolve_model(settings := linked(tmp_path, sface_model.yunet))
    assert plain.name.startswith("sface:") and not comparable(plain.name, sface_model.name)
    assert comparable(plain.name, "SFace") and "does not match its publisher's checksum" in plain.notes[0]
    ours, theirs = (analyse(portraits(0)[0], model).faces[0].embedding for model in (plain, sface_model))
    assert np.allclose(ours, theirs, atol=1e-4)
    with pytest.raises(InvalidInput, match="SFace is missing"):
        resolve_model(settings, sface_model.name)
    linked(tmp_path, sface_model.recogniser)
    assert [resolve_model(settings, name).name for name in (None, plain.name)] == [sface_model.name, plain.name]


def test_a_user_describes_a_model_beside_it(tmp_path, sface_model, onnx_model):
    settings = linked(tmp_path, sface_model.yunet, mine=sface_model.recogniser, other=onnx_model.recogniser)

    def described(file="mine", **changes):
        given = {"size": 112, "channels": "RGB", "range": [0, 255], "alignment": "arcface"} | changes
        (tmp_path / f"{file}.toml").write_text("\n".join(f"{key} = {value!r}" for key, value in given.items()))
        return resolve_model(settings, file)

    def embedding(model):
        return unit_rows([analyse(portraits(0)[0], model).faces[0].embedding])[0]

    mine = described(scale=[0.1, 0.12], licence="Ours")
    assert known_scale(mine.name) == Scale(0.1, 0.12) and np.array_equal(embedding(mine), embedding(sface_model))
    assert described(scale=[0.2, 0.1]).name != mine.name == resolve_model(settings, mine.name).name
    for change in ({"channels": "BGR"}, {"alignment": "box"}):
        assert 0.4 < embedding(described(**change)) @ embedding(mine) < 0.99
        with pytest.raises(InvalidInput, match="is not in"):
            resolve_model(settings, mine.name)
    for change, cause in [
        ({"range": [-1, 1]}, "wants pixels from 0 to 255"),
        ({"size": 160}, "not a 160×160"),
        ({"channels": "GRB"}, "channels: Input should be 'RGB' or 'BGR'"),
        ({"range": [1, 1]}, "black must come before white"),
        ({"colour": "RGB"}, "colour: Extra inputs"),
        ({"= =": 1}, "line 5"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            described(**change)
    described()
    with pytest.raises(InvalidInput, match="wants pixels from -1 to 1"):
        described("other")
    with pytest.raises(InvalidInput, match="Correct its description"):
        resolve_model(settings)


def test_the_drawn_faces_pass_sface_and_fail_a_model_that_learnt_nothing(tmp_path, sface_model):
    assert try_out(sface_model.recogniser, sface_model.description) == 128
    model = with_plain_weights(sface_model.recogniser)
    (last,) = (one for one in model.graph.initializer if one.name == "fc1_gamma")
    last.CopyFrom(from_array(np.zeros(128, np.float32), last.name))
    onnx.save(model, tmp_path / "blind.onnx")
    with pytest.raises(Unusable, match="does not tell two faces apart"):
        try_out(tmp_path / "blind.onnx", sface_model.description)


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
        (
            wanting_0_to_255,
            "it does not tell two faces apart when given -1 to 1. Most likely it wants pixels from 0 to 255",
        ),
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
    run = commands(folder)
    cluster = ["cluster", str(portraits(0)[0]), "-o", str(tmp_path / "out.csv"), "--method", "components"]

    listed, by_default, by_name = run(["models", "list"]), run(cluster), run([*cluster, "--model", "other.onnx"])
    assert all(f"other.onnx is passed over: {cause}" in done.stderr for done in (listed, by_default, by_name))
    assert "The model is dlib" in by_default.stderr
    assert (by_default.exit_code, by_name.exit_code) == (0, 1)


def test_adaface_is_given_bgr_except_in_a_collection_that_began_with_rgb(tmp_path, onnx_model):
    settings = linked(tmp_path, onnx_model.landmarks, AdaFace_ir50=onnx_model.recogniser)
    new, old = resolve_model(settings), resolve_model(settings, onnx_model.name)
    assert (new.name[:8], new.description.channels, new.notes) == ("adaface:", "BGR", ())
    assert (old.name, old.description.channels) == (onnx_model.name, "RGB")
    assert resolve_model(settings, "arcface") == new and "has no description" in onnx_model.notes[0]


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x07cut")
    with pytest.raises(InvalidInput, match=r"cut\.onnx is not a working ONNX model"):
        resolve_model(Settings(models=tmp_path))


def test_the_demo_fetches_the_models_that_photos_need_before_it_starts_anything(tmp_path, mirror, monkeypatch):
    monkeypatch.setitem(PACKS, "sface", replace(PACKS["sface"], sources=dict.fromkeys((YUNET, SFACE), mirror[1])))
    env = {
        "FACEGRAPH_MODELS": None,
        "FACEGRAPH_CACHE": str(tmp_path / "cache"),
        "FACEGRAPH_HOME": str(tmp_path / "home"),
    }
    said = CliRunner().invoke(main, ["demo", str(tmp_path)], env=env).stderr
    assert f"{mirror[1]}/{YUNET} could not be fetched" in said and not (tmp_path / "home").exists()

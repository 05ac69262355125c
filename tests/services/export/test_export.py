import csv
import json
import xml.etree.ElementTree as xml

import numpy as np
import pytest
from click.testing import CliRunner

from facegraph.cli import main
from facegraph.errors import InvalidInput
from facegraph.ingest.read import read_faces
from facegraph.services.core import read_collection
from facegraph.services.corrections import edit_identity
from facegraph.services.erasure import erase_face
from facegraph.services.export import collection_snapshot, export_collection, snapshots
from facegraph.services.faces import import_faces
from platform_data import load, membership, run
from web import everything, path

TEXTS = ["007", "=1+1", 'a,b\n"c"', "人脸 🙂", "<b>&", " padded ", "'}) DELETE n //", "@cmd"]


def table(file):
    with file.open(encoding="utf-8", newline="") as opened:
        return list(csv.DictReader(opened))


def test_csv_is_in_input_order_and_agrees_with_rest_and_bolt(api, deps, cypher, gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "BATCH_ROWS", 7)
    assert export_collection(deps, gallery.name, tmp_path / "out.csv", actor="test") == 40
    rows = table(tmp_path / "out.csv")
    assert list(rows[0])[:2] == ["face_id", "identity_id"] and "embedding" not in rows[0]
    assert [(row["face_id"], row["identity_id"]) for row in rows] == list(membership(cypher, gallery.name).items())
    paged = everything(api.reader, path(gallery.name, "identities", gallery.ids[0], "faces"), limit=5)
    assert {face["id"] for face in paged} == {row["face_id"] for row in rows if row["identity_id"] == gallery.ids[0]}
    assert everything(api.admin, "/audit", collection=gallery.name, action="collection.export")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl"])
def test_an_export_imports_again(deps, name, tmp_path, suffix):
    metadata = [
        {"text": text, text: row, "id": [1, {"a": None}], "identity_id": row > 2} for row, text in enumerate(TEXTS)
    ]
    load(deps, name, np.random.default_rng(0).normal(size=(8, 16)), TEXTS, metadata)
    file = tmp_path / f"out.{suffix}"
    export_collection(deps, name, file, embeddings=True, actor="test")
    import_faces(deps, f"{name}-copy", read_faces(file), actor="test")
    first, copy = (collection_snapshot(deps, one, actor="test") for one in (name, f"{name}-copy"))
    assert (copy.ids, copy.metadata) == (TEXTS, metadata)
    assert np.allclose(copy.vectors, first.vectors, atol=1e-7)
    assert import_faces(deps, name, read_faces(file), actor="test").states == ["unchanged"] * 8
    if suffix == "csv":
        assert not [cell for row in table(file) for cell in (*row, *row.values()) if cell.startswith(("=", "@"))]


def test_graphml_has_every_face_and_edge(deps, cypher, gallery, tmp_path):
    export_collection(deps, gallery.name, tmp_path / "out.graphml", actor="test")
    graph = xml.parse(tmp_path / "out.graphml")
    assert [node.get("id") for node in graph.iterfind(".//{*}node")] == list(gallery.homes)
    stored = cypher("MATCH (f:Face {collection: $c})-[:SIMILAR_TO]->(g) RETURN f.id, g.id", c=gallery.name)
    assert sorted([edge.get("source"), edge.get("target")] for edge in graph.iterfind(".//{*}edge")) == sorted(stored)


def test_crops_go_into_a_folder_for_each_identity_whatever_the_names(deps, workers, cypher, name, tmp_path):
    ids, out = ["../../up", "A", "a", "no picture"], tmp_path / "out"
    load(deps, name, [[1, 0], [0, 1], [0.01, 1], [1, 0.01]], ids)
    with pytest.raises(InvalidInput, match="no pictures"):
        export_collection(deps, name, out, crops=True, actor="test")
    assert list(tmp_path.iterdir()) == []

    run(deps, name, method="components", threshold=0.9)
    homes = membership(cypher, name)
    edit_identity(deps, name, homes["A"], {"name": "../Zoë: O'Neil"}, actor="test")
    for row in range(3):
        crop = deps.folder(read_collection(deps, name)).crop(row)
        crop.parent.mkdir(parents=True, exist_ok=True)
        crop.write_text(ids[row])
    assert export_collection(deps, name, out, crops=True, actor="test") == 3
    named = f"Zoë_O_Neil {homes['A']}"
    files = [f"{homes['../../up']}/0-up.jpg", f"{named}/1-A.jpg", f"{named}/2-a.jpg"]
    assert [(row["file"], (out / row["file"]).read_text()) for row in table(out / "faces.csv")] == list(
        zip(files, ids, strict=False)
    )
    with pytest.raises(InvalidInput, match="not an empty folder"):
        export_collection(deps, name, out, crops=True, actor="test")


@pytest.mark.parametrize("event", ["run", "erasure"])
def test_what_happens_during_an_export_makes_it_start_again(deps, cypher, own_gallery, tmp_path, monkeypatch, event):
    monkeypatch.setattr(snapshots, "BATCH_ROWS", 7)
    pending = [event]

    def disturb(*_):
        if pending and pending.pop() == "run":
            run(deps, own_gallery.name, threshold=0.9999)
        elif "f0" in membership(cypher, own_gallery.name) and event == "erasure":
            erase_face(deps, own_gallery.name, "f0", actor="test")

    export_collection(deps, own_gallery.name, tmp_path / "out.csv", actor="test", progress=disturb)
    now = membership(cypher, own_gallery.name)
    assert {row["face_id"]: row["identity_id"] for row in table(tmp_path / "out.csv")} == now != own_gallery.homes
    assert [file.name for file in tmp_path.iterdir()] == ["out.csv"]


@pytest.fixture
def command(cli):
    """Runs a command in this process, which spares each its start."""
    return lambda *words, **more: CliRunner(env=cli.env).invoke(main, list(map(str, words)), **more)


def test_the_commands_that_read(command, gallery, tmp_path):
    def found(*words):
        result = command(*words, "-c", gallery.name, "--json")
        return [one["id"] for one in json.loads(result.stdout)]

    assert found("identities", "--sort", "-size", "--limit", 1) == gallery.ids[:1]
    assert found("faces", "--identity", gallery.ids[5]) == ["f33", "f34"]
    assert found("faces", "--near", "f33", "--limit", 1) == ["f34"]
    assert found("faces", "--media", "photos/1.jpg", "--where", "person=0") == ["f1", "f6", "f11"]
    assert gallery.ids[0] in command("identities", "-c", gallery.name).stdout
    assert "Choose from" in command("identities", "-c", gallery.name, "--sort", "age").stderr

    counted = command("cypher", "-", "-p", "id=007", "-p", "n:=7", "--json", input="RETURN $id, $n")
    assert json.loads(counted.stdout)["rows"] == [["007", 7]]
    refused = command("cypher", "CREATE (:Intruder)")
    assert (refused.exit_code, refused.stdout, "only reads" in refused.stderr) == (1, "", True)

    assert command("export", "-c", gallery.name, "-o", tmp_path / "out.jsonl").exit_code == 0
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 40
    assert "does not name a format" in command("export", "-c", gallery.name, "-o", tmp_path / "out.xls").stderr
    command("audit", "-c", gallery.name, "--since", "2020-01-01", "-o", tmp_path / "audit.csv")
    assert table(tmp_path / "audit.csv")[-1]["action"] == "collection.export"
    assert "cli:" in command("audit", "-c", gallery.name, "--limit", 1).stdout


def test_the_token_commands(command, api, name):
    token = command("token", "create", "--role", "reader", "--name", name, "-c", "a", "--days", 1).stdout.strip()
    [listed] = [one for one in json.loads(command("token", "list", "--json").stdout) if one["name"] == name]
    assert (listed["collections"], api.with_token(token).get("/collections").status_code) == (["a"], 200)
    assert command("token", "revoke", token).stdout == f"Revoked {listed['id']}.\n"
    assert api.with_token(token).get("/collections").status_code == 401

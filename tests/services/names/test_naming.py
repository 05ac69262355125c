"""Names from a table, folders and face regions, and back out as sidecars."""

import numpy as np
import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.services.access import Filter, list_events
from facegraph.services.checking import check_store
from facegraph.services.core import read_collection
from facegraph.services.corrections import decide, edit_identity, list_decisions, undo
from facegraph.services.erasure import erase_identity
from facegraph.services.export import export_sidecars
from facegraph.services.history import face_history
from facegraph.services.names import column_names, giving, name_faces, name_from_photos
from platform_data import assert_sound, load, membership, run, settled
from tagged_photos import blank, exiftool, microsoft, mwg, packet

BOXES = [[20, 10, 40, 30], [120, 50, 140, 70], [160, 10, 180, 30]]
ODD = "=<b>&'}) \x1b[2J ../Zoë"


def vectors(ids):
    """Faces whose ids start with one letter are one person."""
    noise = [np.random.default_rng(list(id_.encode())).normal(0, 0.05, 32) for id_ in ids]
    return np.eye(32)[[ord(id_[0]) - ord("a") for id_ in ids]] + noise


def names_of(cypher, name):
    query = "MATCH (f:Face {collection: $name})-[:MEMBER_OF]->(i) WHERE i.name IS NOT NULL RETURN f.id, i.name"
    return dict(cypher(query, name=name))


def stored(deps, name, photos, sizes=None):
    """`photos` has each path's face ids, which get the BOXES in order. Gives the files, as an import does."""
    seen = [(id_, str(path), box) for path, ids in photos.items() for id_, box in zip(ids.split(), BOXES, strict=False)]
    ids = [id_ for id_, _, _ in seen]
    load(deps, name, vectors(ids), ids, [{"media": path, "box": box} for _, path, box in seen])
    if sizes:
        sizes("MATCH (m:Media {collection: $name}) SET m.width = 200, m.height = 100", name=name)
    return {path: str(path) for path in photos}


def test_a_column_is_found_in_any_case_and_empty_cells_name_nobody():
    cells = [{"Full Name": " A "}, {"Full Name": ""}, {"age": 3}, {"Full Name": None}, {"Full Name": 7.0, "x": [1]}]
    faces = Faces(list("abcde"), np.eye(5), cells)
    assert column_names(faces, "full name") == {"a": "A", "e": "7"}
    with pytest.raises(InvalidInput, match="'Full Name', 'age', 'x'"):
        column_names(faces, "person")
    with pytest.raises(InvalidInput, match="Give it one name"):
        column_names(faces, "X")
    with pytest.raises(InvalidInput, match="no column"):
        column_names(Faces(["a"], np.eye(1)), "person")


def test_names_need_no_run_and_outlast_runs_imports_and_undos(deps, workers, cypher, name, monkeypatch):
    monkeypatch.setattr(giving, "_FACES_A_BATCH", 4)
    ids = [f"{person}{number}" for person, size in {"a": 6, "b": 3, "c": 2, "d": 2}.items() for number in range(size)]
    load(deps, name, vectors(ids), ids)
    names = {f"a{n}": "A" for n in range(5)} | {"b0": "B", "b1": "b ", "c0": ODD, "d0": "Unknown", "gone": "B"}
    report = name_faces(deps, name, names, actor="importer")
    expected = {f"a{n}": "A" for n in range(5)} | {"b0": "B", "b1": "B", "c0": ODD}
    assert (report.people, report.faces, report.contradictions, names_of(cypher, name)) == (3, 8, [], expected)
    assert "gone" in report.notes[0] and "“Unknown”" in report.notes[1]
    assert_sound(cypher, name)
    assert face_history(deps, name, "b0", actor="test").items[0]["by"] == "importer"
    made, cursor = [], None
    while (page := list_decisions(deps, name, limit=1, cursor=cursor, actor="test")) and (cursor := page.next_cursor):
        made += page.items
    made += page.items
    assert sorted(one["sizes"] for one in made) == [[1, 0], [1, 4], [2, 0], [4, 0]]
    events = list_events(deps, Filter(collection=name, action="decision.make"), actor="test").items
    assert {event["details"]["decision"] for event in events} == {one["id"] for one in made}

    for threshold in (0.999, -0.9, 0.7):  # all apart, all together, and as they are
        run(deps, name, method="components", threshold=threshold)
        assert expected.items() <= names_of(cypher, name).items()
    assert names_of(cypher, name) == expected | {"a5": "A", "b2": "B", "c1": ODD}
    settled(cypher, name)
    before = read_collection(deps, name)
    assert name_faces(deps, name, names, actor="importer").faces == 0 and read_collection(deps, name) == before

    load(deps, name, vectors(["e0"]), ["e0"])
    assert name_faces(deps, name, {"e0": "b"}, actor="importer").faces == 1
    run(deps, name)
    assert names_of(cypher, name)["e0"] == "B"
    undo(deps, name, list_decisions(deps, name, face="e0", actor="test").items[0]["id"], actor="test")
    [said] = name_faces(deps, name, {"e0": "b"}, actor="importer").contradictions
    assert "after a correction" in said and "e0" not in names_of(cypher, name)

    erase_identity(deps, name, membership(cypher, name)["c0"], actor="test")
    assert_sound(cypher, name)
    assert check_store(deps, name, actor="test") == []
    assert "Zoë" not in str(cypher("MATCH (n {collection: $name}) RETURN properties(n)", name=name))


def test_contradictions_are_listed_and_a_persons_word_stands(deps, workers, cypher, name):
    photos = {f"{id_}.jpg": id_ for id_ in "a0 a1 a2 a3 a4 b0 b1 b2 c0 c1 d0".split()} | {"two.jpg": "e0 f0"}  # noqa: SIM905
    stored(deps, name, photos | {"clip.mp4": "g0 g1"})
    run(deps, name, method="components", threshold=0.7)
    homes = membership(cypher, name)
    edit_identity(deps, name, homes["c0"], {"name": ODD}, actor="test")
    apart = decide(deps, name, "reject", faces=["a3"], actor="test")["id"]
    aside = decide(deps, name, "ignore", faces=["d0"], actor="test")["id"]
    names = {id_: id_[0].upper() for ids in photos.values() for id_ in ids.split()} | {"a4": "B", "f0": "e"}
    names |= {"g0": "G", "g1": "G", "b2": "B" * 300}
    report = name_faces(deps, name, names, actor="test")
    expected = dict.fromkeys(["a0", "a1", "a2"], "A") | dict.fromkeys(["b0", "b1", "b2", "a4"], "B")
    assert names_of(cypher, name) == expected | {"c0": ODD, "c1": ODD, "g0": "G", "g1": "G"}
    assert membership(cypher, name)["a0"] == homes["a0"]
    words = ["“B” looks like “A”: a4 in a4.jpg.", apart, "256 characters", "Zoë” already", aside, "twice in one photo"]
    assert [word in said for word, said in zip(words, report.contradictions, strict=True)] == [True] * 6
    assert all(said.isprintable() for said in report.contradictions)
    again = name_faces(deps, name, names, actor="test")
    assert (again.faces, again.contradictions) == (0, report.contradictions)


def test_a_folder_names_its_person_and_no_bystander(deps, cypher, name, tmp_path):
    photos = {"A/1": "a0", "A/2": "a1", "A/3": "x0 a2 b0", "A/4": "x1 y0", "old/A/5": "a3", "loose": "z0"}
    photos |= {"B/1": "b1 u0", "B/2": "v0 b2", "B/3": "b3 u1", "C/1": "c0 d0", "C/2": "d1 c1", "E/1": "e0"}
    files = stored(deps, name, {tmp_path / f"{path}.jpg": ids for path, ids in photos.items()})
    files |= {tmp_path / "B/copy.jpg": str(tmp_path / "A/3.jpg"), tmp_path / "F/1.jpg": str(tmp_path / "E/1.jpg")}
    report = name_from_photos(deps, name, "folders", tmp_path, files, actor="test")
    assert names_of(cypher, name) == {f"{person}{n}": person.upper() for person in "ab" for n in range(4)}
    assert ["“E” and “F”" in said for said in report.contradictions] == [True]
    untold = [f"{tmp_path / path}.jpg" for path in ("loose", "A/4", "C/1", "C/2")]
    assert [path in note for path, note in zip(untold, report.notes, strict=True)] == [True] * 4
    assert name_from_photos(deps, name, "folders", tmp_path, files, actor="test").faces == 0


def test_regions_name_faces_and_what_does_not_fit_is_listed(deps, cypher, name, tmp_path):
    one, two, three = blank(tmp_path / "1.jpg", 6), blank(tmp_path / "2.jpg"), blank(tmp_path / "3.jpg")
    exiftool("-RegionInfoMP={Regions=[{PersonDisplayName=A,Rectangle=0.08|,0.78|,0.24|,0.14}]}", one)
    (tmp_path / "1.jpg.xmp").write_text("<cut")
    regions = mwg(("A", 0.15, 0.2, 0.2, 0.4), ("B", 0.65, 0.6, 0.1, 0.2), ("Missed", 0.4, 0.8, 0.1, 0.2))
    (tmp_path / "2.XMP").write_text(packet(regions + microsoft(("A", "0.1,0.1,0.1,0.2"), ("C", "0.6,0.5,0.1,0.2"))))
    files = stored(deps, name, {one: "a0 x0", two: "a1 b0", three: "y0"})
    report = name_from_photos(deps, name, "xmp", tmp_path, files, actor="test")
    assert names_of(cypher, name) == {"a0": "A", "a1": "A"}
    assert ["“B” and “C”" in said for said in report.contradictions] == [True]
    damaged, missed = report.notes
    assert "1.jpg.xmp was passed over" in damaged and "2.jpg has a region for “Missed”" in missed


def test_sidecars_are_read_by_exiftool_and_by_another_collection(deps, command, cypher, name, tmp_path):
    turned, plain = blank(tmp_path / "in/2020/a.jpg", 6), blank(tmp_path / "in/2021/b.png")
    photos, odd = {turned: "x0 a0", plain: "y0"}, "<Zoë> & 'A'"
    stored(deps, name, photos)
    name_faces(deps, name, {"a0": odd}, actor="test")
    assert "--output" in command("export", "-c", name, fails=True)
    command("export", "-c", name, "--xmp", tmp_path / "out")
    mirrored = [tmp_path / "out/2020/a.jpg.xmp", tmp_path / "out/2021/b.png.xmp"]
    read, other = exiftool("-json", "-struct", "-validate", "-warning", "-xmp:all", *mirrored)
    assert read["Validate"] == other["Validate"] == "OK"
    assert read["RegionInfo"]["AppliedToDimensions"] == {"W": 100, "H": 200, "Unit": "pixel"}
    known, unknown = read["RegionInfo"]["RegionList"]
    area = {"X": 0.6, "Y": 0.35, "W": 0.2, "H": 0.1, "Unit": "normalized"}
    assert known == {"Name": odd, "Type": "Face", "Area": area} and "Name" not in unknown
    rectangle = "0.500000, 0.300000, 0.200000, 0.100000"
    assert read["RegionInfoMP"]["Regions"][0] == {"PersonDisplayName": odd, "Rectangle": rectangle}
    [event] = list_events(deps, Filter(collection=name, action="collection.export"), actor="test").items
    assert event["details"]["format"] == "xmp"

    original = turned.read_bytes()
    command("export", "-c", name, "--xmp", tmp_path / "in", "--named")
    assert [path.name for path in (tmp_path / "in").rglob("*.xmp")] == ["a.jpg.xmp"] and turned.read_bytes() == original
    name_from_photos(deps, f"{name}-2", "xmp", tmp_path / "in", stored(deps, f"{name}-2", photos), actor="test")
    assert names_of(cypher, f"{name}-2") == {"a0": odd}


def test_an_export_keeps_what_a_sidecar_had_and_stays_in_its_folder(deps, cypher, name, tmp_path):
    folder, elsewhere = tmp_path / "in", tmp_path / "elsewhere"
    kept, damaged, linked = (blank(folder / f"{stem}.jpg") for stem in ("kept", "damaged", "linked"))
    regions = [("Old", 0.15, 0.2, 0.2, 0.3), ("Theirs", 0.65, 0.6, 0.1, 0.2), ("Dog", 0.85, 0.2, 0.1, 0.2, "Pet")]
    (folder / "kept.xmp").write_text(packet(mwg(*regions), 'xmp:Rating="4" photoshop:Headline="One&#xA;two"'))
    (folder / "damaged.jpg.xmp").write_text("<cut")
    (folder / "linked.jpg.xmp").symlink_to(linked)
    elsewhere.mkdir()
    (folder / "door").symlink_to(elsewhere)
    hostile = {"../../up.jpg": "e0", "upload:up.jpg": "f0", "door/a.jpg": "g0", "x" * 300: "h0"}
    stored(deps, name, {kept: "a0 x0 b0", damaged: "c0", linked: "d0"} | hostile, sizes=cypher)
    name_faces(deps, name, {"a0": "A", "b0": "../B"}, actor="test")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != "kept.xmp"}

    done = export_sidecars(deps, name, folder, actor="test")
    assert (done.sidecars, sum("was not written" in note for note in done.notes)) == (3, 4)
    assert "“Old” was replaced" in done.notes[0]
    assert {path: path.read_bytes() for path in before} == before
    new = [path for path in tmp_path.rglob("*") if path.is_file() and path not in before]
    assert sorted(path.name for path in new if folder in path.parents) == ["kept.xmp", "up.jpg.xmp", "up.jpg.xmp"]
    assert len(new) == 3
    [read] = exiftool("-json", "-xmp:all", folder / "kept.xmp")
    assert (read["Rating"], read["Headline"], read["RegionAreaW"][0]) == (4, "One\ntwo", 0.2)
    assert (read["RegionName"], read["RegionPersonDisplayName"]) == (["A", "Theirs", "Dog", "../B"], ["A", "../B"])
    written = (folder / "kept.xmp").stat().st_ino
    export_sidecars(deps, name, folder, actor="test")
    assert (folder / "kept.xmp").stat().st_ino == written

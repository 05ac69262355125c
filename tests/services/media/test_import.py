import csv
import json
import shutil
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

from facegraph.errors import Conflict, NotFound
from facegraph.ingest.media import file_sha256
from facegraph.ingest.read import read_faces
from facegraph.services import erasure
from facegraph.services.core import put_collection, read_collection
from facegraph.services.corrections import edit_identity
from facegraph.services.export import export_collection
from facegraph.services.faces import face_crop, import_faces
from facegraph.services.history import read_changes
from facegraph.services.media import get_media, importing, media_preview
from home_files import files_in
from photo_files import portrait
from platform_data import ACTOR, assert_sound, imported, load, membership, run
from shared_data import people, shared

pytestmark = pytest.mark.usefixtures("_models")


def pictures(deps, name):
    return [file for file in files_in(deps.folder(read_collection(deps, name)).path) if file.suffix == ".jpg"]


def test_a_folder_becomes_media_faces_and_identities(deps, cli, workers, cypher, name, album, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {0x9003: "2024:05:06 07:08:09", 0x9011: "+02:00"}
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 30.0, 0.0), 3: "E", 4: (2.0, 15.0, 0.0)}
    Image.new("RGB", (90, 60)).save(album / "nobody.jpg", exif=exif)
    shutil.copy(album / "0-0.jpg", album / "копия.jpg")
    shutil.copy(shared("photos/video/carphone.mp4"), album)
    (album / "empty.jpg").touch()
    (album / "notes.txt").touch()

    done = cli.run("import", album, "-c", name, "--model", "dlib", "--json")
    assert "empty.jpg: The file is empty" in done.stderr and "or a video's: notes.txt" in done.stderr
    assert json.loads(done.stdout).items() >= {"added": 7, "invalid": 1, "files": 8}.items()
    nobody = get_media(deps, name, file_sha256(album / "nobody.jpg"), actor=ACTOR)
    assert (nobody["faces"], nobody["latitude"], nobody["width"]) == (0, 48.5, 90)
    assert nobody["taken_at"] == datetime(2024, 5, 6, 5, 8, 9, tzinfo=UTC)
    twice = get_media(deps, name, file_sha256(album / "0-0.jpg"), actor=ACTOR)
    assert twice["uris"] == [str(album / "0-0.jpg"), str(album / "копия.jpg")]
    kinds = "MATCH (m:Media {collection: $name}) RETURN m.kind, count(m) ORDER BY m.kind"
    assert cypher(kinds, name=name) == [["photo", 7], ["video", 1]]

    run(deps, name)
    assert_sound(cypher, name)
    export_collection(deps, name, tmp_path / "out.csv", actor=ACTOR)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    pairs = {(row["media"].rpartition("/")[2][0], row["identity_id"]) for row in rows}
    assert len({id_ for _, id_ in pairs}) == len(pairs), "no identity holds two people"
    # One photo of person 0 is at the very edge of what dlib can tell.
    assert sorted(who for who, _ in pairs) in (["0", "1", "c"], ["0", "0", "1", "c"])
    assert int(rows[0]["left"]) < 80 < int(rows[0]["right"])
    assert face_crop(deps, name, rows[0]["face_id"], actor=ACTOR).startswith(b"\xff\xd8")

    edit_identity(deps, name, rows[0]["identity_id"], {"name": "../Анна"}, actor=ACTOR)
    assert export_collection(deps, name, tmp_path / "people", crops=True, actor=ACTOR) == 7
    sizes = {folder.name: len(list(folder.iterdir())) for folder in (tmp_path / "people").glob("*/")}
    assert sorted(sizes.values()) == [1, 3, 3] and sizes[f"Анна {rows[0]['identity_id']}"] == 3
    listed = next(csv.DictReader((tmp_path / "people/faces.csv").read_text().splitlines()))
    assert (tmp_path / "people" / listed["file"]).read_bytes() == face_crop(deps, name, listed["face_id"], actor=ACTOR)

    moved = album.rename(tmp_path / "moved")
    assert imported(deps, name, moved).counts.items() >= {"added": 0, "unchanged": 7, "analysed": 0}.items()
    assert get_media(deps, name, nobody["id"], actor=ACTOR)["uris"] == [str(moved / "nobody.jpg"), *nobody["uris"]]


def test_an_interrupted_import_goes_on(deps, cypher, name, album, monkeypatch):
    def interrupt(stage, done, total):
        if (stage, done) == ("find faces", 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(importing, "_FILES_A_COMMIT", 2)
    with pytest.raises(KeyboardInterrupt):
        imported(deps, name, album, progress=interrupt)
    before = len(membership(cypher, name))
    assert 0 < before < 6
    assert imported(deps, name, album).counts.items() >= {"unchanged": before, "analysed": 6 - before}.items()
    assert (len(membership(cypher, name)), len(pictures(deps, name))) == (6, 12)


def test_what_was_erased_stays_out_until_it_is_lifted(deps, cypher, name, tmp_path):
    pair = Image.new("RGB", (320, 180))
    for person in range(2):
        pair.paste(portrait(person), (160 * person, 0))
    pair.save(tmp_path / "pair.png")
    portrait(2).save(tmp_path / "single.png")
    imported(deps, name, tmp_path)
    first, second, _ = membership(cypher, name)
    erasure.erase_face(deps, name, first, actor=ACTOR)
    erasure.erase_media(deps, name, file_sha256(tmp_path / "single.png"), actor=ACTOR)

    report = imported(deps, name, tmp_path)
    assert (report.counts["added"], report.counts["erased"], report.erased, report.analysed) == (0, 1, 1, 0)
    assert (list(membership(cypher, name)), len(pictures(deps, name))) == ([second], 1)
    with pytest.raises(NotFound, match="no preview"):
        media_preview(deps, name, file_sha256(tmp_path / "pair.png"), actor=ACTOR)

    erasure.lift(deps, name, [first], actor=ACTOR)
    imported(deps, name, tmp_path)
    assert list(membership(cypher, name)) == [second, first]


def test_pictures_can_be_turned_off_and_another_model_is_refused(deps, name, album):
    put_collection(deps, name, {"keep_pictures": False}, actor=ACTOR)
    assert imported(deps, name, album / "0-0.jpg", model="dlib").counts["added"] == 1
    assert pictures(deps, name) == []
    with pytest.raises(Conflict, match="from the model 'dlib'"):
        imported(deps, name, album, model="sface")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_an_export_of_photos_imports_again(deps, cypher, name, album, tmp_path, suffix):
    imported(deps, name, album)
    export_collection(deps, name, tmp_path / f"out{suffix}", embeddings=True, actor=ACTOR)
    import_faces(deps, f"{name}-again", read_faces(tmp_path / f"out{suffix}"), actor=ACTOR)
    query = """MATCH (f:Face {collection: $name})-[seen:APPEARS_IN]->(m)
        RETURN f.id, f.media, f.left, seen.box, m.id, m.uris ORDER BY f._row"""
    assert len(before := cypher(query, name=name)) == 6
    assert cypher(query, name=f"{name}-again") == before


def test_photos_do_not_join_embeddings_of_an_unnamed_model(deps, name, album):
    load(deps, name, people([2], dimension=128)[0])
    with pytest.raises(Conflict, match="does not name"):
        imported(deps, name, album)


def test_faces_follow_a_folder_that_moved_and_not_a_copy_of_it(deps, cypher, name, album, tmp_path):
    def folders():
        query = "MATCH (f:Face {collection: $name})-[:APPEARS_IN]->(m) UNWIND [f.media, m.uris[0]] AS uri RETURN uri"
        return {uri.rpartition("/")[0] for [uri] in cypher(query, name=name)}

    first, copy = shutil.copytree(album, tmp_path / "first"), shutil.copytree(album, tmp_path / "copy")
    shutil.copy(first / "1-0.jpg", first / "0 copy of 1-0.jpg")
    assert "Copies of another file, read once: 1." in imported(deps, name, first).notes
    assert not cypher("MATCH (f:Face {collection: $name}) WHERE f.media CONTAINS 'copy of' RETURN f", name=name)
    imported(deps, name, copy)
    assert folders() == {str(first)}
    cursor = read_changes(deps, name, cursor="now", actor=ACTOR)["next_cursor"]
    assert imported(deps, name, first.rename(tmp_path / "moved")).analysed == 0
    assert folders() == {str(tmp_path / "moved")}
    assert len(read_changes(deps, name, cursor=cursor, actor=ACTOR)["items"]) == read_collection(deps, name).faces

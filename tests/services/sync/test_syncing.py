import os
import shutil
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image, ImageEnhance

from facegraph.ingest.media import file_sha256
from facegraph.services import erasure
from facegraph.services.checking import check_store
from facegraph.services.core import read_collection
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import Erased
from facegraph.services.faces import edit_face, get_face
from facegraph.services.media import get_media, importing
from photo_files import portrait
from platform_data import ACTOR, assert_sound, imported, membership, run


def changes(report):
    return {change: [os.path.split(uri)[1] for uri in uris] for change, uris in report.files.items() if uris}


def retag(path, when="2024:05:06 07:08:09"):
    """Puts an EXIF segment after the JPEG's first marker. As photo programs can, it keeps the file's time."""
    exif, before = Image.Exif(), path.stat()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: when}
    segment, data = exif.tobytes(), path.read_bytes()
    path.write_bytes(data[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + data[2:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def faces_by_file(cypher, name):
    query = """MATCH (f:Face {collection: $name}) WHERE f._row >= 0 WITH f ORDER BY f.left
        RETURN split(f.media, '/')[-1], collect(f.id)"""
    return dict(cypher(query, name=name))


def test_a_dry_run_says_what_the_sync_then_does(deps, cypher, name, album, command, monkeypatch):
    assert command("import", album, "-c", name, "--dry-run", "--json").items() >= {"faces": 6, "new": 6}.items()
    assert not cypher("MATCH (c:Collection {name: $name}) RETURN c", name=name)
    imported(deps, name, album)
    before, tagged, lost = faces_by_file(cypher, name), *(file_sha256(album / n) for n in ("0-0.jpg", "1-2.jpg"))

    retag(album / "0-0.jpg")
    (album / "0-1.jpg").rename(album / "moved.jpg")
    retag((album / "0-2.jpg").rename(album / "moved and tagged.jpg"))
    Image.open(album / "1-0.jpg").crop((8, 8, 156, 172)).save(album / "1-0.jpg", quality=95)
    kept = (album / "1-2.jpg").rename(album.parent / "elsewhere.jpg")
    Image.new("RGB", (90, 60)).save(album / "nobody.png")
    seq = read_collection(deps, name).seq
    told = command("import", album, "-c", name, "--dry-run", "--json")
    assert read_collection(deps, name).seq == seq
    done = command("import", album, "-c", name, "--json")
    assert told == done | {"faces": 5}
    assert {what: [os.path.split(uri)[1] for uri in uris] for what, uris in done["paths"].items()} == {
        "new": ["nobody.png"],
        "changed": ["0-0.jpg", "1-0.jpg"],
        "moved": ["moved.jpg", "moved and tagged.jpg"],
        "missing": ["1-2.jpg"],
        "faceless": ["nobody.png"],
    }
    after = faces_by_file(cypher, name)
    assert after.pop("1-0.jpg") != before.pop("1-0.jpg") and read_collection(deps, name).faces == 6
    before["moved.jpg"], before["moved and tagged.jpg"] = before.pop("0-1.jpg"), before.pop("0-2.jpg")
    assert after == before
    assert get_media(deps, name, tagged, actor=ACTOR)["taken_at"] == datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
    assert get_media(deps, name, lost, actor=ACTOR)["missing_since"]

    with monkeypatch.context() as patched:
        patched.setattr(importing, "file_sha256", lambda path: pytest.fail(f"{path} was read"))
        again = imported(deps, name, album)
    assert (changes(again), again.analysed, again.counts["unchanged"]) == ({"missing": ["1-2.jpg"]}, 0, 5)

    kept.rename(album / "1-2.jpg")
    portrait(2).save(album / "0-1.jpg")  # where another photo once was
    moved = album.rename(album.parent / "moved")
    report = imported(deps, name, moved, exclude=["1-1.*"])
    assert (changes(report)["new"], len(changes(report)["moved"]), report.analysed) == (["0-1.jpg"], 6, 1)
    assert not get_media(deps, name, lost, actor=ACTOR)["missing_since"]

    shutil.move(moved / "0-0.jpg", album.parent)
    assert command("import", moved, "-c", name, "--erase-missing", "--json")["missing"] == 1
    assert "0-0.jpg" not in faces_by_file(cypher, name) and read_collection(deps, name).faces == 6
    shutil.move(album.parent / "0-0.jpg", moved)
    assert imported(deps, name, moved).erased == 1, "the ledger knows it with its new tags too"
    erasure.lift(deps, name, [tagged], actor=ACTOR)
    assert imported(deps, name, moved).counts["added"] == 1
    assert check_store(deps, name, actor=ACTOR) == []


@pytest.mark.usefixtures("workers")
def test_an_edited_photo_passes_on_what_was_said_of_its_faces(deps, cypher, name, album):
    three = Image.new("RGB", (480, 180))
    for place, picture in enumerate([portrait(1, 3), portrait(2), portrait(4)]):
        three.paste(picture, (160 * place, 0))
    three.save(album / "three.png")
    original = (album / "three.png").read_bytes()
    imported(deps, name, album)
    run(deps, name)
    files, homes = faces_by_file(cypher, name), membership(cypher, name)
    first, alone, _ = files["three.png"]
    assert homes[first] == homes[files["1-1.jpg"][0]]
    apart = decide(deps, name, "reject", faces=[first], note="Not sure", actor=ACTOR)
    decide(deps, name, "ignore", faces=files["1-0.jpg"], actor=ACTOR)
    edit_identity(deps, name, homes[alone], {"name": "Subject C"}, actor=ACTOR)
    edit_face(deps, name, alone, {"exhibit": ["A", 7]}, actor=ACTOR)
    homes = membership(cypher, name)

    Image.open(album / "three.png").crop((6, 4, 320, 180)).save(album / "three.png")
    ImageEnhance.Brightness(Image.open(album / "1-0.jpg")).enhance(1.2).save(album / "1-0.jpg")
    assert changes(imported(deps, name, album)) == {"changed": ["1-0.jpg", "three.png"]}
    now = faces_by_file(cypher, name)
    assert not {*now["three.png"], *now["1-0.jpg"]} & homes.keys()
    for _ in ("at once", "after a run"):
        after = membership(cypher, name)
        assert len(after) == 8 and [after[face] for face in now["three.png"]] == [homes[first], homes[alone]]
        assert get_face(deps, name, now["1-0.jpg"][0], actor=ACTOR)["ignored"] and not after[now["1-0.jpg"][0]]
        assert_sound(cypher, name)
        run(deps, name)
    assert get_face(deps, name, now["three.png"][1], actor=ACTOR)["metadata"]["exhibit"] == ["A", 7]
    named = "MATCH (i:Identity {collection: $name, name: 'Subject C'}) RETURN i.id, i.size"
    assert cypher(named, name=name) == [[homes[alone], 1]]
    assert cypher("MATCH (m:Media {collection: $name}) RETURN count(m)", name=name) == [[7]]
    undo(deps, name, apart["id"], actor=ACTOR)
    assert membership(cypher, name)[now["three.png"][0]] == homes[files["1-1.jpg"][0]]

    # An erased face does not come back with another version of its photo, or from a backup that has an earlier one.
    erasure.erase_face(deps, name, now["three.png"][1], actor=ACTOR)
    assert Erased(deps, name).key(alone) in Erased(deps, name).faces
    (album / "three.png").write_bytes(original)
    assert imported(deps, name, album).counts.items() >= {"added": 1, "erased": 2}.items()
    assert faces_by_file(cypher, name)["three.png"] == [first]
    assert_sound(cypher, name)
    assert check_store(deps, name, actor=ACTOR) == []


def test_files_that_trade_places_or_become_unreadable_lose_nothing(deps, cypher, name, album):
    imported(deps, name, album)
    before = faces_by_file(cypher, name)
    (album / "0-0.jpg").rename(album / "spare")
    (album / "1-0.jpg").rename(album / "0-0.jpg")
    (album / "spare").rename(album / "1-0.jpg")
    (album / "0-1.jpg").write_bytes((album / "0-1.jpg").read_bytes()[:900])
    report = imported(deps, name, album)
    assert (
        changes(report) == {"changed": ["0-0.jpg", "1-0.jpg"]} and "0-1.jpg: The picture is trunc" in report.skipped[0]
    )
    assert faces_by_file(cypher, name) == before | {"0-0.jpg": before["1-0.jpg"], "1-0.jpg": before["0-0.jpg"]}

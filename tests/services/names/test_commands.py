"""`import --names-from` and `export --xmp`, on real photos."""

import json
import shutil
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from tagged_photos import exiftool, packet

NAMED = """MATCH (f:Face {collection: $name})-[:MEMBER_OF]->(i) WHERE f._row >= 0 AND i.name IS NOT NULL
    RETURN i.name, count(f)"""


def test_names_from_folders_come_back_through_sidecars(command, cypher, name, album):
    for photo in list(album.iterdir()):
        (folder := album / f"Subject {photo.name[0]}").mkdir(exist_ok=True)
        photo.rename(folder / photo.name)
    told = command("import", album, "-c", name, "--names-from", "Folders", "--json")["names"]
    assert (told["people"], told["faces"], told["contradictions"]) == (2, 6, [])
    assert dict(cypher(NAMED, name=name)) == {"Subject 0": 3, "Subject 1": 3}

    originals = {photo: photo.read_bytes() for photo in album.rglob("*.jpg")}
    command("export", "-c", name, "--xmp", album)
    assert all(photo.read_bytes() == before for photo, before in originals.items())
    assert exiftool("-json", album / "Subject 1" / "1-0.jpg.xmp")[0]["RegionName"] == "Subject 1"

    (flat := album.parent / "flat").mkdir()
    for file in album.rglob("*.jpg*"):
        shutil.copy(file, flat)
    (flat / "0-0.jpg.xmp").write_text("<x:xmpmeta")
    (flat / "0-1.jpg.xmp").write_text(packet(attributes='photoshop:DateCreated="2019-04-05T06:07:08Z"'))
    second = f"{name}-again"
    done = command("import", flat, "-c", second, "--names-from", "xmp", "--json")
    assert done["added"] == 6 and "0-0.jpg.xmp was passed over" in " ".join(done["notes"])
    assert dict(cypher(NAMED, name=second)) == {"Subject 0": 1, "Subject 1": 3}
    dated = cypher("MATCH (m:Media {collection: $name}) WHERE m.taken_at IS NOT NULL RETURN m.taken_at", name=second)
    assert [row[0].to_native() for row in dated] == [datetime(2019, 4, 5, 6, 7, 8, tzinfo=UTC)]


def test_names_from_a_column(command, cypher, name, tmp_path):
    vectors = np.eye(8)[[0, 0, 1, 2]] + np.random.default_rng(0).normal(0, 0.02, (4, 8))
    table = {"embedding": [json.dumps(row) for row in vectors.tolist()], "Person": ["A", "a", "B", ""]}
    pd.DataFrame(table).to_csv(file := tmp_path / "faces.csv", index=False)
    assert "'Person'" in command("import", file, "-c", name, "--names-from", "who", fails=True)
    assert not cypher("MATCH (f:Face {collection: $name}) RETURN f", name=name)
    command("import", file, "-c", name, "--names-from", "person")
    assert dict(cypher(NAMED, name=name)) == {"A": 2, "B": 1}

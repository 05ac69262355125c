"""One file has all about a person, and nothing that names another."""

import io
import json
import zipfile

import numpy as np

from facegraph.services.core import read_collection
from facegraph.store.durable import synced
from web import path


def test_the_file_has_the_person_wherever_a_link_that_the_caller_sees_leads(api, deps, command, make_case, tmp_path):
    seen = {"media": "gate.jpg", "taken_at": "2024-03-09T10:00:00Z", "place": "Quay", "camera": 4}
    case, other = make_case({"a0": seen, "c0": seen}), make_case()
    for id_, change in (
        (case.a, {"name": "Ann", "metadata": {"no": 7}}),
        (case.d, {"name": "Annie"}),
        (case.c, {"name": "Cy"}),
    ):
        api.editor.patch(path(case.name, "identities", id_), json=change).raise_for_status()
    merge = {"kind": "merge", "identities": [case.a, case.d], "note": "one passport"}
    api.editor.post(path(case.name, "decisions"), json=merge).raise_for_status()
    ends = [{"collection": one.name, "identity": one.a} for one in (case, other)]
    api.editor.post("/links", json=dict(zip(("first", "second"), ends, strict=True))).raise_for_status()
    api.client("reader", name="desk 9").get(path(case.name, "faces", "a1"))
    with synced(deps.folder(read_collection(deps, case.name)).crop(0)) as crop:
        crop.write(b"a picture")

    answer = api.admin.get(path(case.name, "identities", case.d, "subject-access"))
    archive = zipfile.ZipFile(io.BytesIO(answer.content))
    person = json.loads(text := archive.read("person.json").decode())
    own, linked = person["records"]
    assert (own["identity"]["name"], own["identity"]["metadata"], linked["collection"]) == (
        "Ann",
        {"no": 7},
        other.name,
    )
    assert [one["name"] for one in own["identity"]["earlier"]] == ["Annie"] and "one passport" in text
    assert [face["id"] for face in own["faces"]] == ["a0", "a1", "a2", "a3", "a4", "d0", "d1"]
    first, vector = own["faces"][0], case.vectors(["a0"])[0]
    assert (first["metadata"], first["seen_in"][0]["place"]) == (seen, "Quay")
    assert archive.read(first["picture"]) == b"a picture"
    np.testing.assert_allclose(first["embedding"], vector / np.linalg.norm(vector), atol=1e-6)
    assert any("desk 9" in event["actor"] and event["about"] == ["a1"] for event in person["accesses"])
    assert [word for word in ("Cy", case.c, '"c0"') if word in text] == []

    limited = api.client("admin", collections=[case.name]).get(path(case.name, "identities", case.a, "subject-access"))
    assert other.name.encode() not in zipfile.ZipFile(io.BytesIO(limited.content)).read("person.json")
    assert "Faces: 12" in command("subject-access", "ann", "-c", case.name, "-o", tmp_path / "ann.zip")
    assert (tmp_path / "ann.zip").stat().st_mode & 0o077 == 0
    disclosed = api.admin.get("/audit", params={"action": "identity.disclose", "collection": other.name})
    assert len(disclosed.json()["items"]) == 2

import pytest
from PIL import Image

from facegraph.ingest.media.photo import jpeg
from facegraph.services.core import read_collection
from facegraph.services.jobs import await_job
from photo_files import portraits
from platform_data import settled
from servers import wait_until
from web import everything, path

pytestmark = pytest.mark.usefixtures("workers")


def test_uploads_are_analysed_assigned_and_found_by_photo(api, deps, cypher, name, album):
    files = [("file", (photo.name, photo.read_bytes())) for photo in sorted(album.iterdir())]
    files.append(("file", ("../notes.jpg", b"Dear Sir")))
    queued = api.editor.post(path(name, "media"), params={"model": "dlib"}, files=files)
    assert queued.status_code == 202, queued.text
    await_job(deps, queued.json()["id"])
    job = api.reader.get(api.url + queued.headers["Location"]).json()
    assert (job["status"], job["result"]["added"]) == ("succeeded", 6), job
    assert job["result"]["skipped"][0].startswith("upload:../notes.jpg: This is not a photo")

    settled(cypher, name)
    media = queued.json()["media"][3]
    (face,) = everything(api.reader, path(name, "media", media, "faces"))
    assert face["identity_id"] and face["box"][0] < 80 < face["box"][2]
    assert api.reader.get(path(name, "media", media)).json()["uris"] == ["upload:1-0.jpg"]
    for url in (path(name, "media", media, "preview"), path(name, "faces", face["id"], "crop")):
        assert api.reader.get(url).content.startswith(b"\xff\xd8")

    probe = portraits(1)[3].read_bytes()
    found = api.reader.post(path(name, "search"), files={"file": ("probe.jpg", probe)}).json()
    assert (found["items"][0]["id"], len(found["detected"])) == (face["identity_id"], 1)
    blank = jpeg(Image.new("RGB", (90, 90)), 90)
    for photo, number, cause in ((probe[:999], 0, "truncated"), (blank, 0, "No face"), (probe, 9, "no face 9")):
        refused = api.reader.post(path(name, "search"), params={"number": number}, content=photo)
        assert refused.status_code == 422 and cause in refused.text

    again = api.editor.post(path(name, "media"), params={"name": "ещё\0.jpg"}, content=files[3][1][1]).json()
    assert await_job(deps, again["id"])["result"].items() >= {"added": 0, "unchanged": 1}.items()
    assert api.reader.get(path(name, "media", media)).json()["uris"] == ["upload:1-0.jpg", "upload:ещё\ufffd.jpg"]
    folder = deps.folder(read_collection(deps, name))
    wait_until(lambda: not any("upload" in bundle for bundle in folder.bundles()), what="the originals to go")


def test_an_unreadable_upload_fails_once_with_its_reason(api, deps, cypher, name):
    job = await_job(deps, api.editor.post(path(name, "media"), content=b"Dear Sir").json()["id"])
    assert job["status"] == "failed" and "not a photo or video" in job["error"]
    assert cypher("MATCH (j:Job {id: $id}) RETURN j.attempt", id=job["id"]) == [[1]]


def test_a_path_is_not_an_upload(api, name, album):
    for body in ({"json": {"path": str(album)}}, {"files": {"path": (None, str(album))}}, {}):
        assert api.editor.post(path(name, "media"), **body).status_code == 422
    assert api.reader.get(path(name)).status_code == 404

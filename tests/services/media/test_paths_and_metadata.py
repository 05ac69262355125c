import json

import pytest

from facegraph.services.jobs import await_job
from platform_data import imported, membership
from web import everything, path


@pytest.mark.usefixtures("workers")
def test_metadata_sent_with_an_upload_reaches_its_faces(api, deps, name, album):
    metadata = {"exhibit": ["A", 7], "taken_at": "2024-03-04"}
    first, second = ((album / f"{person}-0.jpg").read_bytes() for person in range(2))
    url, given = path(name, "media"), {"metadata": json.dumps(metadata)}
    for sent in ({"files": {"file": ("a.jpg", first)}, "data": given}, {"content": second, "params": given}):
        job = api.editor.post(url, **sent).json()
        assert await_job(deps, job["id"])["result"]["added"] == 1
        assert api.reader.get(path(name, "media", job["media"][0])).json()["taken_at"].startswith("2024-03-04")
    faces = everything(api.reader, path(name, "faces"))
    assert [face["metadata"].items() >= metadata.items() for face in faces] == [True, True]

    again = await_job(deps, api.editor.post(url, content=first, params=given).json()["id"])
    assert "Only new faces got the metadata" in again["result"]["notes"][-1]
    for form, cause in [
        ({"camera": "north"}, "'camera'"),
        ({"metadata": "north"}, "not JSON"),
        ({"metadata": "[]"}, "an object"),
        ({"metadata": '{"Media": 1}'}, "'Media'"),
        ({"metadata": '{"taken_at": "03/04/2024"}'}, "certain date"),
    ]:
        refused = api.editor.post(url, files={"file": ("a.jpg", first)}, data=form)
        assert refused.status_code == 422 and cause in refused.json()["detail"]


def test_a_photo_is_erased_by_its_path(deps, cli, cypher, name, album):
    for camera, photo in ("cam1", "0-0.jpg"), ("cam2", "1-0.jpg"):
        (album / "gate" / camera).mkdir(parents=True)
        (album / photo).rename(album / "gate" / camera / "a.jpg")
    imported(deps, name, album / "gate", model="dlib")

    def erase(text, **options):
        return cli.run("erase", "media", text, "-c", name, "--yes", check=False, **options)

    refused = erase("a.jpg")
    assert refused.returncode == 1 and all(f"{album}/gate/{cam}/a.jpg" in refused.stderr for cam in ("cam1", "cam2"))
    assert erase("./cam1/a.jpg").returncode == 0 and len(membership(cypher, name)) == 1
    assert erase("../cam2/a.jpg", cwd=album / "gate" / "cam1").returncode == 0 and not membership(cypher, name)

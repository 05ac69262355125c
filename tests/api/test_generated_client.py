"""A client that a standard generator makes from the OpenAPI document can work a whole case."""

import importlib
import json
import subprocess
import sys

import pytest

from receivers import Handler, receiving
from shared_data import people


@pytest.fixture
def generated(api, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(api.anonymous.get("/openapi.json").content)
    as_files = dict.fromkeys(["image/jpeg", "*/*"], "application/octet-stream")
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": [], "content_type_overrides": as_files}))
    options = "--path=openapi.json", "--config=config.json", "--meta=none", "--output-path=made", "--fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module("made")


def test_a_whole_case(api, workers, generated, name):
    client = generated.AuthenticatedClient(api.url, api.admin.token, httpx_args={"trust_env": False})
    models, other = importlib.import_module("made.models"), f"{name}-other"

    def call(operation, *place, body=None, **query):
        """`body` is the name of a generated model, and its members."""
        tag, verb = operation.split(".")
        query |= {"body": getattr(models, body[0]).from_dict(body[1])} if body else {}
        module = importlib.import_module(f"made.api.{tag}.{tag}_{verb}")
        answer = module.sync_detailed(*place, client=client, **query)
        assert answer.status_code < 300, answer.content
        return answer.parsed

    vectors = people([4, 4, 4])[0].tolist()
    cursor = call("changes.read_all_changes", cursor="now").next_cursor
    for collection in name, other:
        call("collections.put_collection", collection, body=("CollectionSettings", {"model": name}))
        faces = [{"id": f"cam/{n}", "embedding": v, "metadata": {"media": f"{n}.jpg"}} for n, v in enumerate(vectors)]
        call("faces.add_faces", collection, body=("NewFaces", {"faces": faces}))
        run = call("runs.request_run", collection, body=("RunRequest", {"method": "components", "threshold": 0.6}))
        finished = []
        while run.id not in finished:
            page = call("changes.read_all_changes", cursor=cursor, wait=30)
            cursor, finished = page.next_cursor, [item.id for item in page.items]
    assert [job.status for job in call("runs.list_jobs", collection=other).items if job.id == run.id] == ["succeeded"]
    assert len(call("media.list_media", name, min_faces=1).items) == 12

    first, second = (call("faces.get_face", name, f"cam/{number}").identity_id for number in (0, 4))
    items = [{"identity": {"id": second, "metadata": {"no": "K-7"}}}]
    items.append({"decision": {"kind": "merge", "identities": [first, second]}})
    bulk = call("bulk.correct_in_bulk", name, body=("Corrections", {"items": items}))
    assert call("identities.look_up_identities", name, key="no", value="K-7").items[0].status == "merged"
    call("bulk.undo_bulk", name, bulk.id)
    assert [face.id for face in call("identities.identity_faces", name, second).items] == [
        f"cam/{n}" for n in range(4, 8)
    ]

    probes = {"probes": [{"identity": second, "collection": name}], "reason": "Seen before?"}
    seen = call("search.search_batch", body=("Probes", probes)).results[0].items[0]
    ends = {"first": {"collection": name, "identity": second}, "second": {"collection": other, "identity": seen.id}}
    assert call("links.make_link", body=("LinkRequest", ends)).status == "confirmed"
    with receiving(Handler.reply) as server:
        hook = call("webhooks.add_webhook", body=("WebhookRequest", {"url": server.url, "collections": [name]}))
        erased = call("erasure.erase_identity", name, second, linked=True)
        call("webhooks.remove_webhook", hook.id)
    assert (erased.faces, erased.linked[0].identity) == (8, seen.id)

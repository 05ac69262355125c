import csv
import io
import json
from datetime import UTC, datetime

import pytest

from facegraph.services.access import audit_log
from facegraph.services.faces import editing
from web import everything, path


def events(api, **filters):
    return everything(api.admin, "/audit", **filters)


def test_changes_and_views_are_recorded_with_who(api, name):
    tool = api.client("admin", name="case-tool")
    tool.headers["X-On-Behalf-Of"] = "Alice"
    tool.post(path(name, "faces"), json={"faces": [{"id": "a", "embedding": [0.123456789, 1]}]})
    middle = datetime.now(UTC).isoformat()
    tool.get(path(name, "faces", "a"))
    api.reader.get(path(name, "identities"))
    tool.delete(path(name, "faces", "a"))

    def actions(**filters):
        return [event["action"] for event in events(api, collection=name, **filters)]

    assert actions(limit=2) == ["erase", "identities.list", "face.view", "faces.add", "collection.create"]
    assert actions(actor="ALICE", since=middle) == ["erase", "face.view"]
    assert actions(until=middle) == ["faces.add", "collection.create"]
    assert actions(action="face") == ["face.view"]
    assert actions(about="a") == ["erase", "face.view", "faces.add"]
    assert events(api, collection=name)[0]["actor"] == f"token:{tool.token.split('_')[1]} (case-tool) for Alice"
    assert "1234567" not in str(events(api, collection=name))


def test_a_change_does_not_happen_without_its_event(api, name, monkeypatch):
    api.editor.post(path(name, "faces"), json={"faces": [{"id": "a", "embedding": [0, 1]}]})
    monkeypatch.setattr(editing, "audit", lambda *_, **__: 1 / 0)
    failed = api.editor.patch(path(name, "faces", "a"), json={"metadata": {"x": 1}})
    assert (failed.status_code, "Traceback" in failed.text) == (500, False)
    assert api.reader.get(path(name, "faces", "a")).json()["metadata"] == {}


def test_queries_are_recorded_without_vectors_and_cannot_read_the_log(api, name):
    analyst = api.client("analyst", name=name)
    vector = [-0.123456789, 1e-9] * 32
    analyst.post("/cypher", json={"query": f"RETURN {vector}, $v, $w", "parameters": {"v": vector, "w": "Ann"}})
    analyst.post("/cypher", json={"query": "CREATE ()"})
    seen = analyst.post("/cypher", json={"query": "MATCH (a:Audit) RETURN a ORDER BY a.id DESC LIMIT 3"})
    assert [set(row[0]["properties"]) for row in seen.json()["rows"]] == [{"id", "body"}] * 3
    assert name not in seen.text and "CREATE" not in seen.text
    _, refused, first = events(api, actor=name)
    assert refused["details"]["query"] == "CREATE ()"
    assert first["details"] == {
        "query": "RETURN [(numbers left out)], $v, $w",
        "parameters": '{"v": [(numbers left out)], "w": "Ann"}',
    }


def test_export_is_whole_and_keeps_text_as_text(api, name, monkeypatch):
    monkeypatch.setattr(audit_log, "_BATCH", 2)
    since, name = datetime.now(UTC).isoformat(), f"=1+{name}"
    api.editor.put(path(name))
    for _ in range(4):
        api.reader.get(path(name, "faces"))
    wanted = {"collection": name, "since": since}
    lines = api.admin.get("/audit/export", params=wanted).text.splitlines()
    assert [json.loads(line) for line in lines] == events(api, **wanted)[::-1]
    table = list(csv.DictReader(io.StringIO(api.admin.get("/audit/export", params=wanted | {"format": "csv"}).text)))
    assert [row["collection"] for row in table] == [f"'{name}"] * 5
    assert len(events(api, action="audit.export", since=since)) == 2


def test_a_narrow_filter_pages_through_and_a_damaged_event_hides_no_other(api, cypher, name, monkeypatch):
    since = datetime.now(UTC).isoformat()
    api.editor.put(path(name))
    for _ in range(5):
        api.reader.get(path(name, "faces"))
    cypher("MATCH (a:Audit {id: $id}) SET a.body = 'forged'", id=events(api, collection=name, since=since)[1]["id"])
    monkeypatch.setattr(audit_log, "_SCANNED_A_PAGE", 2)
    assert len(events(api, action="collection.create", since=since)) == 1
    assert len(events(api, action="unreadable", since=since)) == 1


@pytest.mark.parametrize("user", ["x" * 257, "a%0Ab", "%FF"])
def test_a_users_name_cannot_forge_a_line(api, user):
    assert api.reader.get("/collections", headers={"X-On-Behalf-Of": user}).status_code == 422

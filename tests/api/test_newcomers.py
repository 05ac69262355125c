"""A first try at a request gets what was meant, or the remedy."""

import pytest

from platform_data import load
from web import path


@pytest.mark.parametrize(
    ("method", "url", "sent", "status", "words"),
    [
        ("GET", "~/faces/", {}, 404, "slash at its end"),
        ("GET", "~/identites", {}, 404, "spelling"),
        ("POST", "/collections", {}, 405, "takes GET, and not POST"),
        ("GET", "~/search", {}, 405, "takes POST"),
        ("POST", "~/faces", {"json": [{"id": "a"}]}, 422, "an object, with members from: faces, model"),
        ("POST", "/cypher", {"json": {"query": "RETURN 1", "params": {}}}, 422, "Choose from: query, parameters"),
        ("POST", "~/search", {"data": {"embedding": [0.5, 0.5]}}, 400, "not JSON"),
    ],
)
def test_a_slip_is_named(api, case, method, url, sent, status, words):
    answer = api.editor.request(method, url.replace("~", path(case.name)), **sent)
    assert answer.status_code == status and words in answer.json()["detail"]


def test_a_path_without_its_prefix_is_named(api):
    assert "Start it with /api/v1" in api.reader.get(f"{api.url}/collections").json()["detail"]


def test_a_tool_can_ask_what_it_may_do(api):
    own = api.client("analyst", name="tool", collections=["a"]).get("/token").json()
    assert (own["role"], own["name"], own["collections"]) == ("analyst", "tool", ["a"]) and "token" not in own
    names = [method["name"] for method in api.reader.get("/methods").json()["items"]]
    assert "rank-order" in names and "k-means" not in names


def test_a_name_is_found_without_its_accents_and_its_history_says_who_gave_it(api, own_case):
    url, renamed = path(own_case.name, "identities"), own_case.ids[0]
    api.editor.patch(f"{url}/{renamed}", json={"name": "Amélie (A.) Straße"}, headers={"X-On-Behalf-Of": "user-42"})
    for part, count in (("AMELIE", 1), ("me\u0301l", 1), ("(a.)", 1), ("a.e", 0), (".*", 0), ("\\E", 0)):
        assert len(api.reader.get(url, params={"name_contains": part}).json()["items"]) == count, part
    newest = api.reader.get(path(own_case.name, "history", "identities", renamed)).json()["items"][0]
    assert newest["kind"] == "named" and newest["by"].endswith(" for user-42")


def test_metadata_in_a_tools_own_words_is_kept_and_found(api, deps, name):
    load(deps, name, [[1.0, 0.0]], metadata=[{"media": "a.jpg", "time": "morning", "seen": True}])
    [face] = api.reader.get(path(name, "faces"), params={"metadata.seen": "True"}).json()["items"]
    assert face["metadata"]["time"] == "morning"

"""A case tool's own data on identities and collections, and the lists of media and jobs."""

from facegraph.services.corrections import decide, undo
from facegraph.services.erasure import erase_face
from platform_data import ACTOR, run
from web import everything, path


def test_metadata_is_kept_through_a_merge_with_its_clash_shown_and_goes_with_its_faces(api, deps, cypher, case):
    def patch(identity, **metadata):
        return api.editor.patch(path(case.name, "identities", identity), json={"metadata": metadata}).json()

    def read(identity):
        return api.reader.get(path(case.name, "identities", identity)).json()

    def having(**wanted):
        filters = {f"metadata.{key}": value for key, value in wanted.items()}
        return [
            one["id"] for one in everything(api.reader, path(case.name, "identities"), sort="-size", limit=1, **filters)
        ]

    def look_up(value):
        found = api.reader.get(path(case.name, "identities", "lookup"), params={"key": "no", "value": value})
        return [(one["id"], one["status"], one["current_id"]) for one in found.json()["items"]]

    assert patch(case.a, no="K-1", tags=["x", "y"])["metadata"] == {"no": "K-1", "tags": ["x", "y"]}
    patch(case.b, no="K-2", age=40, tags=["x", "y"])
    assert (having(tags="x"), having(tags="x", age=40), having(no="K")) == ([case.a, case.b], [case.b], [])

    merge = decide(deps, case.name, "merge", identities=[case.a, case.b], actor=ACTOR)
    run(deps, case.name)
    assert read(case.a)["metadata"] == {"no": "K-1", "tags": ["x", "y"], "age": 40}
    clash = [{"identity_id": case.a, "value": "K-1"}, {"identity_id": case.b, "value": "K-2"}]
    assert read(case.a)["metadata_clashes"] == {"no": clash}
    assert (having(no="K-2"), look_up("K-2"), look_up("K-3")) == ([case.a], [(case.b, "merged", case.a)], [])
    assert "age" not in patch(case.a, age=None)["metadata"]

    undo(deps, case.name, merge["id"], actor=ACTOR)
    assert (read(case.a)["metadata_clashes"], read(case.b)["metadata"]["no"]) == ({}, "K-2")
    decide(deps, case.name, "merge", identities=[case.a, case.b], actor=ACTOR)
    for face in "b0", "b1", "b2":
        erase_face(deps, case.name, face, actor=ACTOR)
    assert (read(case.a)["metadata_clashes"], look_up("K-2")) == ({}, [])
    api.admin.delete(path(case.name, "identities", case.a)).raise_for_status()
    stored = cypher("MATCH (n {collection: $name}) RETURN properties(n)", name=case.name)
    assert "K-" not in str(stored) + api.admin.get("/audit", params={"collection": case.name}).text


def test_metadata_past_its_limits_is_refused_and_changes_nothing(api, gallery):
    url = path(gallery.name, "identities", gallery.ids[0])
    refused = api.editor.patch(url, json={"name": "Ann", "metadata": {"long": "x" * 40_000}})
    assert (refused.status_code, "limit" in refused.json()["detail"]) == (422, True)
    assert api.reader.get(url).json()["name"] is None


def test_a_collection_has_metadata_and_the_commands_set_and_find_it(api, command, case):
    api.editor.put(path(case.name), json={"metadata": {"unit": case.name, "open": True}}).raise_for_status()
    command("configure", "-c", case.name, "--meta", "open=", "--meta", "year=2026")
    [found] = everything(api.reader, "/collections", **{"metadata.unit": case.name})
    assert found["metadata"] == {"unit": case.name, "year": "2026"}
    assert command("collections", "--where", f"unit={case.name}", "--where", "year=2025", "--json") == []
    command("name", case.c, "-c", case.name, "--meta", "no=7")
    assert [one["id"] for one in command("identities", "-c", case.name, "--where", "no=7", "--json")] == [case.c]


def test_media_are_listed_by_date_faces_and_name(api, command, make_case):
    times = {"Café/1.jpg": "2024-03-01T10:00:00Z", "street/2.jpg": "2024-05-01T10:00:00Z", "street/3.jpg": None}
    cafe, two, three = times
    shown = {"a0": cafe, "b0": cafe, "c0": two, "d0": three}
    case = make_case(
        {face: {"media": file} | ({"taken_at": times[file]} if times[file] else {}) for face, file in shown.items()}
    )
    for filters, wanted in [
        ({}, [cafe, two, three]),
        ({"taken_from": "2024-04-01T00:00:00"}, [two]),
        ({"taken_before": "2024-05-01T12:00:00+02:00"}, [cafe]),
        ({"min_faces": 2}, [cafe]),
        ({"max_faces": 1, "name_contains": "3.JPG"}, [three]),
        ({"name_contains": "cafe"}, [cafe]),
        ({"name_contains": ".*"}, []),
    ]:
        assert [one["id"] for one in everything(api.reader, path(case.name, "media"), limit=1, **filters)] == wanted
    assert [one["faces"] for one in command("media", "-c", case.name, "--before", "2024-04-01", "--json")] == [2]


def test_jobs_are_listed_newest_first_for_the_collections_that_the_token_opens(api, deps, command, case, gallery):
    later, client = run(deps, case.name), api.client("reader", collections=[case.name])
    assert [job["id"] for job in everything(client, "/jobs", limit=1, kind="run")] == [later["id"], case.run]
    assert {job["collection"] for job in everything(client, "/jobs")} == {case.name}
    assert everything(client, "/jobs", status="failed") == []
    assert client.get("/jobs", params={"collection": gallery.name}).status_code == 403
    assert command("jobs", "-c", case.name, "--limit", 1, "--json")[0]["id"] == later["id"]
    assert "awaiting_approval" in command("jobs", "--status", "held", fails=True)

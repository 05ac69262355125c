import pytest

from facegraph.services.browse import SORTS, listing
from facegraph.services.core import consistency
from platform_data import settled
from web import everything, path


def in_order(identities, sort):
    key = sort.lstrip("-")
    valued = [one for one in identities if one[key] is not None]
    valued.sort(key=lambda one: (one[key].lower() if key == "name" else one[key], one["id"]), reverse=sort[0] == "-")
    if key == "quality":
        valued.sort(key=lambda one: not one["judged"])
    return [one["id"] for one in valued] + sorted(one["id"] for one in identities if one[key] is None)


def listed(api, case, **parameters):
    return [one["id"] for one in everything(api.reader, path(case.name, "identities"), **parameters)]


def decide(api, case, kind, **body):
    response = api.editor.post(path(case.name, "decisions"), json={"kind": kind, **body})
    assert response.status_code == 201, response.text
    return response.json()


# A measure's first use builds an index, after which Neo4j plans every query anew. So one stands for the rest.
@pytest.mark.parametrize("key", ["size", "name", "quality", "modularisation_quality"])
def test_a_sort_gives_each_identity_once_in_order(api, case, key):
    identities = everything(api.reader, path(case.name, "identities"))
    assert {one["id"]: one["size"] for one in identities} == dict(zip(case.ids, case.sizes, strict=True))
    assert [one["id"] for one in identities] == in_order(identities, "-quality")
    for sort in (key, f"-{key}"):
        assert listed(api, case, sort=sort, limit=4) == in_order(identities, sort)


@pytest.mark.parametrize("few", [0, 500], ids=["along the index", "sorted apart"])
def test_min_size(api, case, monkeypatch, few):
    monkeypatch.setattr(listing, "_FEW", few)
    large = [one for one in everything(api.reader, path(case.name, "identities")) if one["size"] >= 3]
    assert len(large) == 5
    for sort in (*SORTS, "-quality") if few else ("-quality", "size", "-size", "name", "modularisation_quality"):
        assert listed(api, case, sort=sort, min_size=3, limit=2) == in_order(large, sort)


def test_names_sort_and_filter_and_unscored_identities_are_not_lost(api, own_case, cypher):
    case = own_case
    for id_, name in zip(case.ids, ["Zoë Ng", "ann", "Zoë Ng", "李雷"], strict=False):
        assert api.editor.patch(path(case.name, "identities", id_), json={"name": name}).json()["name"] == name
    identities = everything(api.reader, path(case.name, "identities"))
    for sort in ("name", "-name"):
        assert listed(api, case, sort=sort, limit=1) == in_order(identities, sort)
    assert listed(api, case, name="Zoë Ng", sort="-size", limit=1) == [case.ids[0], case.ids[2]]
    assert listed(api, case, name_contains="N", sort="-size", min_size=8) == [case.ids[0]]
    assert listed(api, case, name_contains="OË", sort="size") == [case.ids[2], case.ids[0]]
    assert listed(api, case, name="Zoë") == []

    # The run's flag keeps the quick worker from scoring it meanwhile.
    cypher("MATCH (c:Collection {name: $name}) SET c.holding = 'test'", name=case.name)
    unscore = "MATCH (i:Identity {collection: $c, id: $id}) SET i:Stale REMOVE i.modularisation_quality"
    cypher(unscore, c=case.name, id=case.ids[0])
    assert listed(api, case, sort="-modularisation_quality", limit=3)[9:] == [case.ids[0]]
    cypher("MATCH (c:Collection {name: $name}) REMOVE c.holding", name=case.name)


def test_an_identitys_faces_page_by_page(api, case):
    faces = everything(api.reader, path(case.name, "identities", case.ids[0], "faces"), limit=5)
    assert [face["id"] for face in faces] == sorted(f"f{row}" for row in range(12))
    assert all(face["identity_id"] == case.ids[0] and 0 <= face["confidence"] <= 1 for face in faces)
    assert faces[0]["metadata"] == {"person": 0, "media": "photos/0.jpg"}


def test_a_cursor_works_only_in_its_own_list(api, case):
    url = path(case.name, "identities")
    cursor = api.reader.get(url, params={"limit": 1}).json()["next_cursor"]
    for wrong in ({"cursor": cursor, "sort": "size"}, {"cursor": cursor[:-3]}, {"cursor": "é"}):
        refused = api.reader.get(url, params=wrong)
        assert (refused.status_code, "cursor" in refused.json()["detail"]) == (422, True)


def test_a_faces_cursor_fails_only_if_that_identity_changed(api, own_case):
    case = own_case
    url = path(case.name, "identities", case.ids[0], "faces")
    cursor = {"cursor": api.reader.get(url, params={"limit": 5}).json()["next_cursor"]}
    decide(api, case, "merge", identities=case.ids[1:3])
    assert len(api.reader.get(url, params=cursor).json()["items"]) == 7
    decide(api, case, "reject", faces=["f3"])
    assert api.reader.get(url, params=cursor).status_code == 409


def test_a_merged_id_redirects_until_the_merge_is_undone(api, own_case):
    case = own_case
    keep, middle, first = case.ids[:3]
    cursor = api.reader.get(path(case.name, "identities", first, "faces"), params={"limit": 1}).json()["next_cursor"]
    decide(api, case, "merge", identities=[middle, first])
    merge = decide(api, case, "merge", identities=[keep, middle])
    for tail in ("", "/faces?limit=3"):
        moved = api.reader.get(path(case.name, "identities", first) + tail)
        assert (moved.status_code, moved.headers["Cache-Control"]) == (307, "no-store")
        assert moved.headers["Location"] == "/api/v1" + path(case.name, "identities", keep) + tail
    heir = api.reader.get(path(case.name, "identities", first), follow_redirects=True).json()
    assert (heir["id"], heir["size"], heir["merged_from"]) == (keep, 26, [middle])
    assert api.reader.get(path(case.name, "identities", first, "faces"), params={"cursor": cursor}).status_code == 409
    refused = api.editor.patch(path(case.name, "identities", first), json={"name": "Ann"})
    assert (refused.status_code, refused.json()["heir"]) == (409, keep)
    assert first not in listed(api, case, sort="name")

    assert api.editor.post(path(case.name, "decisions", merge["id"], "undo")).json()["undone"]
    assert api.reader.get(path(case.name, "identities", middle)).json()["size"] == 14


def test_resolve_and_reads_for_every_status(api, own_case, cypher):
    case = own_case
    active, merged, erased, other = case.ids[:4]
    decide(api, case, "merge", identities=[active, merged])
    assert api.admin.delete(path(case.name, "identities", erased)).json()["faces"] == 7
    cypher(
        "CREATE (:Identity {collection: $c, id: 'scattered', status: 'dissolved', version: 2, successors: $ids})",
        c=case.name,
        ids=[merged, erased, other],
    )
    ids = [active, merged, erased, "scattered", "never"]
    found = api.reader.post(path(case.name, "identities", "resolve"), json={"ids": ids}).json()["items"]
    assert [(one["id"], one["status"], one["current_id"], set(one["successors"])) for one in found] == [
        (active, "active", active, set()),
        (merged, "merged", active, set()),
        (erased, "erased", None, set()),
        ("scattered", "dissolved", None, {active, other}),
        ("never", "unknown", None, set()),
    ]
    for tail in ([], ["faces"]):
        answers = [api.reader.get(path(case.name, "identities", id_, *tail)) for id_ in ids]
        assert [answer.status_code for answer in answers] == [200, 307, 410, 200, 404]
        assert answers[3].json()["successors"] == [merged, erased, other]
    writes = [api.editor.patch(path(case.name, "identities", id_), json={"notes": "x"}).status_code for id_ in ids]
    assert writes == [200, 409, 410, 409, 404]


def test_if_match_stops_a_lost_update(api, own_case, cypher):
    url = path(own_case.name, "identities", own_case.ids[0])
    read = api.reader.get(url)
    old = {"If-Match": read.headers["ETag"]}
    assert old["If-Match"] == f'"{read.json()["version"]}"'
    named = api.editor.patch(url, json={"name": "Ann"}, headers=old)
    assert api.editor.patch(url, json={"name": "Bo"}, headers=old).status_code == 412
    assert api.editor.patch(url, json={"name": "Bo"}, headers={"If-Match": "nonsense"}).status_code == 412
    confirm = {"kind": "confirm", "identities": own_case.ids[:1]}
    assert api.editor.post(path(own_case.name, "decisions"), json=confirm, headers=old).status_code == 412
    assert api.admin.delete(url, headers=old).status_code == 412
    assert api.reader.get(url).json()["name"] == "Ann"
    for tag in ("W/" + named.headers["ETag"], "*"):
        assert api.editor.patch(url, json={"name": None}, headers={"If-Match": tag}).json()["name"] is None
    settled(cypher, own_case.name)


def test_lists_say_that_a_run_is_publishing(api, cypher, name):
    api.editor.put(path(name))
    cypher("MATCH (c:Collection {name: $name}) SET c.moving = 'run-1'", name=name)
    answers = [api.reader.get(path(name, *more)).json() for more in ([], ["identities"], ["faces"])]
    cypher("MATCH (c:Collection {name: $name}) REMOVE c.moving", name=name)
    assert [answer["publishing"] for answer in answers] == ["run-1"] * 3
    assert api.reader.get(path(name)).json()["publishing"] is None


def test_a_read_gets_503_while_membership_is_half_written_and_no_worker_goes_on(api, cypher, name, monkeypatch):
    """As format 1 left a run that was stopped while it published."""
    api.editor.put(path(name))
    cypher("MATCH (c:Collection {name: $name}) SET c.publishing = 'test'", name=name)
    monkeypatch.setattr(consistency, "PATIENCE_SECONDS", 0.1)
    busy = api.reader.get(path(name, "identities"))
    cypher("MATCH (c:Collection {name: $name}) REMOVE c.publishing", name=name)
    assert (busy.status_code, busy.headers["Retry-After"], busy.json()["status"]) == (503, "2", 503)
    assert api.reader.get(path(name, "identities")).json() == {"items": [], "next_cursor": None}

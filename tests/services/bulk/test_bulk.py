import json

from facegraph.limits import MAX_BULK
from facegraph.services.corrections import edit_identity
from platform_data import ACTOR, assert_sound, membership, run
from web import everything, path


def names(api, case):
    return {one["id"]: (one["name"], one["metadata"]) for one in everything(api.reader, path(case.name, "identities"))}


def test_each_item_is_answered_and_one_undo_takes_all_back(api, deps, cypher, case):
    edit_identity(deps, case.name, case.c, {"name": "Cy", "metadata": {"no": 1, "old": True}}, actor=ACTOR)
    standing = api.editor.post(path(case.name, "decisions"), json={"kind": "confirm", "identities": [case.d]}).json()
    homes, named = membership(cypher, case.name), names(api, case)
    items = [
        {"decision": {"kind": "merge", "identities": [case.a, case.b]}},
        {"identity": {"id": case.b, "name": "Too late"}},
        {"identity": {"id": case.a, "name": "Ann"}},
        {"decision": {"kind": "split", "faces": ["c0"]}},
        {"decision": {"kind": "different", "faces": ["a0", "b0"]}},
        {"identity": {"id": case.c, "name": None, "metadata": {"no": 2, "old": None}}},
        {"identity": {"id": case.a, "name": "Anna"}},
        {"decision": {"kind": "confirm", "identities": [case.d]}},
        {"decision": {"kind": "ignore", "faces": ["nobody"]}},
        {"identity": {"id": case.e, "name": "Eve"}},
    ]
    refused = api.editor.post(path(case.name, "bulk"), json={"items": items, "all_or_none": True})
    assert (refused.status_code, [one["index"] for one in refused.json()["refused"]]) == (409, [1, 4, 8])
    assert (membership(cypher, case.name), names(api, case)) == (homes, named)

    done = api.editor.post(path(case.name, "bulk"), json={"items": items}).json()
    assert [item["status"] for item in done["items"]] == [201, 409, 200, 201, 409, 200, 200, 200, 404, 200]
    assert (done["done"], done["refused"], done["items"][1]["error"]["heir"]) == (7, 3, case.a)
    assert (names(api, case)[case.a], names(api, case)[case.c]) == (("Anna", {}), (None, {"no": 2}))
    run(deps, case.name)
    assert_sound(cypher, case.name)

    edit_identity(deps, case.name, case.e, {"name": "Evelyn"}, actor=ACTOR)
    undone = api.editor.post(path(case.name, "bulk", done["id"], "undo")).json()
    assert (undone["undone"], undone["kept"]) == (True, [9])
    assert (membership(cypher, case.name), names(api, case)) == (homes, named | {case.e: ("Evelyn", {})})
    assert api.reader.get(path(case.name, "decisions", standing["id"])).json()["undone"] is False
    assert api.editor.post(path(case.name, "bulk", done["id"], "undo")).status_code == 200
    assert_sound(cypher, case.name)


def test_a_call_past_the_limit_or_with_a_malformed_item_is_refused_whole(api, gallery):
    item, named = {"identity": {"id": gallery.ids[0], "name": "Ann"}}, names(api, gallery)
    for route, items, words in [
        (["bulk"], [item] * (MAX_BULK + 1), "the limit is 1,000"),
        (["bulk"], [item, {}], "items.1: Must have one member"),
        (["bulk", "erase"], [{"face": "f0"}] * (MAX_BULK + 1), "the limit is 1,000"),
    ]:
        refused = api.admin.post(path(gallery.name, *route), json={"items": items})
        assert (refused.status_code, words in refused.json()["detail"]) == (422, True), refused.text
    assert names(api, gallery) == named


def test_many_erasures_are_one_and_take_the_names_that_an_undo_would_bring_back(api, deps, cypher, make_case):
    case = make_case({"c0": {"media": "party.jpg"}, "d0": {"media": "party.jpg"}})
    edit_identity(deps, case.name, case.b, {"name": "Secret"}, actor=ACTOR)
    items = [
        {"identity": {"id": case.b, "name": None}},
        {"decision": {"kind": "merge", "identities": [case.a, case.b]}},
    ]
    earlier = api.editor.post(path(case.name, "bulk"), json={"items": items}).json()
    items = [*({"face": f"b{n}"} for n in range(3)), {"identity": case.e}, {"media": "party.jpg"}, {"face": "nobody"}]
    done = api.admin.post(path(case.name, "bulk", "erase"), json={"items": items}).json()
    assert [(item["status"], item.get("faces")) for item in done["items"]] == [*[(200, 1)] * 4, (200, 2), (404, None)]
    assert [done["erased"][what] for what in ("faces", "identities", "media")] == [6, 1, 1]
    assert "Secret" not in str(cypher("MATCH (n {collection: $name}) RETURN properties(n)", name=case.name))
    assert case.add("b0", "e0", "d0").counts["erased"] == 3
    assert api.editor.post(path(case.name, "bulk", earlier["id"], "undo")).json()["kept"] == [0]
    assert_sound(cypher, case.name)


def test_the_commands_take_the_same_bodies_as_files(command, cypher, case, tmp_path):
    def saved(text, encoding="utf-8"):
        (file := tmp_path / "items.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding)
        return file

    homes, merge = membership(cypher, case.name), {"decision": {"kind": "merge", "identities": [case.a, case.b]}}
    bulk = command("bulk", "apply", saved({"items": [merge]}, "utf-16"), "-c", case.name).strip()
    assert membership(cypher, case.name)["b0"] == case.a
    command("bulk", "undo", bulk, "-c", case.name)
    assert membership(cypher, case.name) == homes
    assert "not JSON" in command("bulk", "apply", saved("id,name"), "-c", case.name, fails=True)
    assert "items.0.face" in command("bulk", "apply", saved({"items": [{"face": "a0"}]}), "-c", case.name, fails=True)
    doomed = saved({"items": [{"face": "a0"}, {"face": "nobody"}]}, "utf-8-sig")
    assert "Item 1: " in command("bulk", "erase", doomed, "-c", case.name, "--yes", fails=True)
    assert "a0" not in membership(cypher, case.name)

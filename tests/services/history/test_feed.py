from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import erase_collection, erase_face, erase_identity
from facegraph.services.faces import edit_face
from facegraph.services.jobs.pruning import prune_collection
from platform_data import ACTOR, load, run, settled
from web import everything, path

KEPT = {"face": ("identity_id", "metadata"), "identity": ("name", "size", "version")}


class Mirror:
    """What a case tool would keep."""

    def __init__(self, client, name):
        self.client, self.name, self.cursor, self.copy = client, name, "", {}

    def catch_up(self):
        seen, more = [], True
        while more:
            page = self.client.get(path(self.name, "changes"), params={"cursor": self.cursor, "limit": 4}).json()
            seen, self.cursor, more = seen + page["items"], page["next_cursor"], page["has_more"]
        for item in seen:
            self.copy[item["type"], item["id"]] = [item.get(key) for key in KEPT[item["type"]]]
            if item["status"] not in ("active", "ignored"):
                del self.copy[item["type"], item["id"]]
        assert [item["seq"] for item in seen] == sorted(item["seq"] for item in seen)
        return seen

    def truth(self):
        return {
            (kind, item["id"]): [item[key] for key in KEPT[kind]]
            for kind, route in (("face", "faces"), ("identity", "identities"))
            for item in everything(self.client, path(self.name, route))
        }


def test_a_tool_stays_in_step_through_every_kind_of_change(api, deps, cypher, case):
    name, mirror, decisions = case.name, Mirror(api.reader, case.name), []
    changes = [
        lambda: None,
        lambda: case.add("c9", "z0", live=True),
        lambda: edit_identity(deps, name, case.c, {"name": "Cleo"}, actor=ACTOR),
        lambda: edit_face(deps, name, "a0", {"camera": 7}, actor=ACTOR),
        lambda: decisions.append(decide(deps, name, "merge", identities=[case.d, case.e], actor=ACTOR)),
        lambda: undo(deps, name, decisions[0]["id"], actor=ACTOR),
        lambda: decide(deps, name, "ignore", faces=["c1"], actor=ACTOR),
        lambda: run(deps, name, threshold=0.4),
        lambda: erase_face(deps, name, "c2", actor=ACTOR),
        lambda: erase_identity(deps, name, case.d, actor=ACTOR),
    ]
    for number, change in enumerate(changes):
        change()
        settled(cypher, name)
        assert mirror.catch_up(), number
        assert mirror.copy == mirror.truth(), number

    run(deps, name)
    assert mirror.catch_up() == []
    late = Mirror(api.reader, name)
    late.catch_up()
    assert late.copy == mirror.copy


def test_now_skips_the_past(deps, command, case):
    start = command("changes", "-c", case.name, "--cursor", "now", "--json")
    assert (start["items"], start["has_more"]) == ([], False)
    edit_identity(deps, case.name, case.a, {"name": "Ada"}, actor=ACTOR)
    (row,) = command("changes", "-c", case.name, "--cursor", start["next_cursor"]).splitlines()[2:]
    assert {"named", "identity", case.a, "Ada"} <= set(row.split())


def test_a_stale_or_foreign_cursor_is_refused_by_name(api, deps, cypher, workers, name):
    def read(cursor, collection=name):
        return api.reader.get(path(collection, "changes"), params={"cursor": cursor})

    def refusal(cursor, collection=name):
        response = read(cursor, collection)
        assert cursor[:40] in response.json()["detail"]
        return response.status_code

    load(deps, name, [[1, 0]])
    behind = read("").json()["next_cursor"]
    load(deps, name, [[0, 1]], first=1)
    current = read(behind).json()["next_cursor"]
    cypher("MATCH (c:Change {collection: $name}) SET c.at = c.at - duration('P91D')", name=name)
    load(deps, name, [[1, 1]], first=2)
    prune_collection(deps, name)
    assert refusal(behind) == 410
    assert [item["id"] for item in read(current).json()["items"]] == ["f2"]

    api.editor.put(path(f"{name}-other"))
    assert [refusal("nonsense"), refusal(current, f"{name}-other")] == [422, 422]
    erase_collection(deps, name, actor=ACTOR)
    api.editor.put(path(name))
    assert refusal(current) == 410

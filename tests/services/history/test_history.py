from dataclasses import replace

import pytest

from facegraph.services.corrections import decide, undo
from facegraph.services.erasure import erase_identity
from facegraph.services.jobs.pruning import prune_collection
from platform_data import ACTOR, membership, run
from web import everything, path


@pytest.fixture(scope="module")
def story(make_case, deps, cypher):
    """The second run adds c9 and a stranger, and joins b to a. Then c0 is rejected and taken back. Then a rollback."""
    case = make_case()
    case.add("c9", "z0")
    case.second = run(deps, case.name, threshold=0.4)["id"]
    case.z = membership(cypher, case.name)["z0"]
    case.rejection = decide(deps, case.name, "reject", faces=["c0"], actor="ana")["id"]
    case.alone = membership(cypher, case.name)["c0"]
    undo(deps, case.name, case.rejection, actor="ben")
    case.third = run(deps, case.name, rollback_to=case.run)["id"]
    return case


def summary(diff):
    return {item["id"]: (item["change"], item["size_before"], item["size_after"]) for item in diff["items"]}


def test_a_diff_says_what_happened_to_each_identity(api, story):
    diff = api.reader.get(path(story.name, "runs", story.second, "diff")).json()
    assert (diff["since"], diff["counts"]) == (story.run, {"added": 2, "moved": 3, "removed": 0, "identities": 4})
    assert summary(diff) == {
        story.a: ("changed", 5, 8),
        story.b: ("merged", 3, 0),
        story.c: ("changed", 4, 5),
        story.z: ("created", 0, 1),
    }
    assert next(item for item in diff["items"] if item["id"] == story.b)["lost"] == [
        {"identity_id": story.a, "faces": 3}
    ]
    assert everything(api.reader, path(story.name, "runs", story.second, "diff"), limit=1) == diff["items"]


def test_any_two_runs_compare_in_either_order(api, story):
    def diff(later, **query):
        return api.reader.get(path(story.name, "runs", later, "diff"), params=query).json()

    assert (diff(story.run)["since"], diff(story.run)["counts"]["added"]) == (None, 15)
    assert summary(diff(story.third)) == {story.a: ("changed", 8, 5), story.b: ("split_off", 0, 3)}
    assert diff(story.third, since=story.run)["counts"] == {"added": 2, "moved": 0, "removed": 0, "identities": 2}
    assert diff(story.run, since=story.second)["counts"] == {"added": 0, "moved": 3, "removed": 2, "identities": 4}


def test_a_diff_lists_the_faces_that_moved(api, story):
    faces = everything(api.reader, path(story.name, "runs", story.second, "diff", "faces"), limit=2)
    assert [tuple(face.values()) for face in faces] == [
        *((face, story.b, story.a) for face in ("b0", "b1", "b2")),
        ("c9", None, story.c),
        ("z0", None, story.z),
    ]


def test_an_identitys_faces_as_of_each_run(api, story):
    def faces(identity, run_id):
        url = path(story.name, "history", "identities", identity, "faces")
        return " ".join(face["id"] for face in everything(api.reader, url, run=run_id, limit=3))

    runs = story.run, story.second, story.third
    assert [faces(story.a, one) for one in runs] == ["a0 a1 a2 a3 a4", "a0 a1 a2 a3 a4 b0 b1 b2", "a0 a1 a2 a3 a4"]
    assert [faces(story.b, one) for one in runs] == ["b0 b1 b2", "", "b0 b1 b2"]
    assert [faces(story.c, one) for one in runs] == ["c0 c1 c2 c3", "c0 c1 c2 c3 c9", "c0 c1 c2 c3 c9"]


def test_a_faces_identities_over_time_say_who_and_why(api, story):
    events = everything(api.reader, path(story.name, "history", "faces", "c0"), limit=1)
    assert [(one["kind"], one["cause"], one["by"], one["identity_id"]) for one in events] == [
        ("undo", story.rejection, "ben", story.c),
        ("decision", story.rejection, "ana", story.alone),
        ("run", story.run, ACTOR, story.c),
    ]
    assert [one["previous_identity_id"] for one in events] == [story.alone, story.c, None]
    assert [one["at"] for one in events] == sorted((one["at"] for one in events), reverse=True)


def test_an_identitys_history_holds_even_while_it_is_merged(api, story):
    def events(identity):
        found = everything(api.reader, path(story.name, "history", "identities", identity), limit=2)
        return [(one["cause"], one["size"]) for one in found]

    assert events(story.b) == [(story.third, 3), (story.second, 0), (story.run, 3)]
    assert events(story.alone) == [(story.rejection, 0), (story.rejection, 1)]


def test_the_commands_show_the_same(command, story):
    where = "-c", story.name
    assert f"From {story.second} to {story.third}: 0 faces added, 3 moved" in command("diff", *where)
    assert len(command("diff", story.second, *where, "--faces", "--json")["items"]) == 5
    assert "ana" in command("history", *where, "--face", "c0")
    assert f"3 to {story.a}" in command("history", *where, "--identity", story.b)
    assert "b2" in command("history", *where, "--identity", story.a, "--as-of", story.second)
    assert "--face" in command("history", *where, fails=True)


def test_what_is_unknown_is_named(api, deps, command, story, name):
    dry = run(deps, story.name, dry_run=True)["id"]
    other = everything(api.reader, path(story.name, "runs"))
    cursor = api.reader.get(path(story.name, "history", "faces", "c0"), params={"limit": 1}).json()["next_cursor"]
    api.editor.put(path(name))
    for segments, query, status, word in [
        ((story.name, "history", "faces", "nobody"), {}, 404, "nobody"),
        ((name, "history", "faces", "c0"), {}, 404, "c0"),
        ((story.name, "history", "identities", "nobody"), {}, 404, "nobody"),
        ((story.name, "history", "identities", story.a, "faces"), {"run": dry}, 409, dry),
        ((story.name, "runs", story.run, "diff"), {"since": "never"}, 404, "never"),
        ((name, "runs", other[-1]["id"], "diff"), {}, 404, other[-1]["id"]),
        ((story.name, "history", "faces", "c1"), {"cursor": cursor}, 422, cursor),
    ]:
        response = api.reader.get(path(*segments), params=query)
        assert (response.status_code, word in response.json()["detail"]) == (status, True), response.text
    assert "no run yet" in command("diff", "-c", name, fails=True)


def test_history_ends_at_the_oldest_kept_run_and_with_an_erasure(api, deps, case):
    second = run(deps, case.name, threshold=0.4)["id"]
    third = run(deps, case.name, threshold=0.8)["id"]
    prune_collection(replace(deps, settings=deps.settings.model_copy(update={"keep_runs": 2})), case.name)

    assert api.reader.get(path(case.name, "runs", third, "diff")).json()["counts"]["moved"] == 3
    assert api.reader.get(path(case.name, "runs", case.run, "diff")).status_code == 404
    gone = api.reader.get(path(case.name, "runs", second, "diff"))
    assert (gone.status_code, "FACEGRAPH_KEEP_RUNS" in gone.json()["detail"]) == (410, True)

    erase_identity(deps, case.name, case.b, actor=ACTOR)
    assert api.reader.get(path(case.name, "history", "identities", case.b)).status_code == 410
    assert everything(api.reader, path(case.name, "runs", third, "diff", "faces")) == []

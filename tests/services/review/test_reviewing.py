import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facegraph.clustering.calibration import Calibration
from facegraph.identities.paths import strongest_path
from facegraph.identities.review import review_candidates
from facegraph.neighbours import find_neighbours
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import erase_identity
from facegraph.vectors import unit_rows
from platform_data import ACTOR, load, membership, run, settled
from shared_data import labelled, people
from web import everything, path


def explain(api, name, first, second):
    return api.reader.get(path(name, "explain"), params={"first": first, "second": second})


def pairs(api, name, **query):
    return [{one["id"] for one in item["identities"]} for item in everything(api.reader, path(name, "review"), **query)]


def test_the_strongest_path_goes_by_its_weakest_link(api, deps, workers, command, name):
    angles = np.radians([0, 20, 45, 60, 180])
    load(deps, name, np.column_stack([np.cos(angles), np.sin(angles)]))
    run(deps, name, method="components", threshold=0.4)
    found = explain(api, name, "f0", "f3").json()
    assert [(step["source"], step["target"]) for step in found["path"]] == [("f0", "f1"), ("f1", "f2"), ("f2", "f3")]
    assert [found["similarity"], found["weakest"]] == pytest.approx(np.cos(np.radians([60, 25])), abs=1e-5)
    assert "0.906" in command("explain", "f0", "f3", "-c", name)
    assert command("explain", "f0", "f4", "-c", name).startswith("They are apart")
    unknown = explain(api, name, "f0", "nobody")
    assert (unknown.status_code, "nobody" in unknown.json()["detail"]) == (404, True)
    assert explain(api, name, "f0", "f0").status_code == 422


def test_an_explanation_cites_the_decision_that_joins_or_parts(api, deps, cypher, case):
    same = decide(deps, case.name, "same", faces=["c1", "d0"], note="One scar", actor="ana")["id"]
    settled(cypher, case.name)
    found = explain(api, case.name, "c0", "d1").json()
    steps = [(step["source"], step["target"], step["decision"]) for step in found["path"] if step["via"] != "edge"]
    assert (steps, found["weakest"] > 0.9) == ([("c1", "d0", same)], True)
    assert [(one["id"], one["by"], one["note"]) for one in found["decisions"]] == [(same, "ana", "One scar")]
    assert explain(api, case.name, "c0", "c2").json()["decisions"] == []

    rejection = decide(deps, case.name, "reject", faces=["a0"], actor="ben")["id"]
    found = explain(api, case.name, "a3", "a0").json()
    assert (found["together"], found["path"], [one["id"] for one in found["decisions"]]) == (False, [], [rejection])
    undo(deps, case.name, rejection, actor="ben")
    assert explain(api, case.name, "a3", "a0").json()["together"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_no_path_has_a_stronger_weakest_link(seed):
    vectors = unit_rows(np.random.default_rng(seed).normal(size=(8, 3)))
    cosines, edges = vectors @ vectors.T, np.column_stack(np.triu_indices(8, 1))
    links = strongest_path(vectors, edges, cosines[tuple(edges.T)].astype(float), [], 0, 7)
    best = cosines
    for via in range(8):
        best = np.maximum(best, np.minimum(best[:, [via]], best[[via]]))
    assert [link.source for link in links] + [7] == [0] + [link.target for link in links]
    assert min(cosines[link.source, link.target] for link in links) == pytest.approx(best[0, 7], abs=1e-5)


def test_a_merge_is_asked_of_typical_faces_and_a_stray_is_asked_about_alone():
    vectors, truth = people([8, 8, 8])
    labels, confidence = truth.copy(), np.full(24, 0.999, np.float32)
    labels[16:20], labels[0], confidence[0] = 3, 1, 0.2
    graph = find_neighbours(unit_rows(vectors), 10)
    found = review_candidates(graph, labels, Calibration(0.6, 0, match=0.6), confidence)
    asked = [
        (kind, truth[a], truth[b]) for kind, a, b in zip(found["kind"], found["first"], found["second"], strict=True)
    ]
    assert asked[:2] == [(0, 2, 2), (1, 0, 1)]
    assert 0 not in {*found["first"][found["kind"] == 0], *found["second"]}


@pytest.mark.parametrize("labels", [[0], [-1], [-1, -1], [0, -1]])
def test_nothing_is_asked_without_two_placed_faces(labels):
    graph = find_neighbours(unit_rows(people([len(labels)])[0]), 10)
    found = review_candidates(graph, np.array(labels), Calibration(0.6, 0), np.ones(len(labels), np.float32))
    assert [len(column) for column in found.values()] == [0] * 5


def test_a_decided_pair_does_not_return_until_undone(api, deps, command, case):
    pair = {case.a, case.b}
    question = command("review", "-c", case.name, "--kind", "merge", "--json")["items"][0]
    assert {one["id"] for one in question["identities"]} == pair
    assert question["faces"][0]["id"] in command("review", "-c", case.name, "--kind", "merge", "--limit", 1)
    assert pairs(api, case.name, limit=3) == pairs(api, case.name)
    cursor = api.reader.get(path(case.name, "review"), params={"limit": 1}).json()["next_cursor"]

    refusal = api.editor.post(path(case.name, "decisions"), json=question["no"]).json()
    assert pair not in pairs(api, case.name)
    case.add("a8", "a9", "b9")
    run(deps, case.name)
    assert pair not in pairs(api, case.name)
    assert api.reader.get(path(case.name, "review"), params={"cursor": cursor}).status_code == 409
    undo(deps, case.name, refusal["id"], actor=ACTOR)
    assert pair in pairs(api, case.name)

    for identity, called in (case.a, "Ada"), (case.b, "Bea"):
        edit_identity(deps, case.name, identity, {"name": called}, actor=ACTOR)
    erase_identity(deps, case.name, case.c, actor=ACTOR)
    left = pairs(api, case.name)
    assert left and pair not in left and not any(case.c in one for one in left)


def test_the_first_questions_find_real_mistakes_and_answers_mend_them(api, deps, workers, cypher, name):
    vectors, truth = labelled("orl-dlib")
    load(deps, name, vectors)
    run(deps, name, method="components", threshold=0.97)

    def mistakes():
        same = np.equal.outer(*[np.array(list(membership(cypher, name).values()))] * 2)
        return (same != np.equal.outer(truth, truth)).sum() // 2

    before, asked = mistakes(), set()
    for _ in range(12):
        (question,) = api.reader.get(path(name, "review"), params={"limit": 1}).json()["items"]
        first, second = (int(face["id"][1:]) for face in question["faces"])
        asked.add(frozenset((first, second)))
        answer = question["yes" if truth[first] == truth[second] else "no"]
        assert api.editor.post(path(name, "decisions"), json=answer).status_code == 201
    assert len(asked) == 12 and mistakes() < before / 2


def test_people_who_were_seen_together_are_asked_about_last():
    angles = np.array([0, 0.5, 2, 2.6])  # the first pair is the more alike
    graph = find_neighbours(np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32), 3)
    given = graph, np.arange(4), Calibration(0.9, 0.0, match=0.85), np.ones(4, np.float32)
    for photo, pair in (None, {0, 1}), (np.array([7, 7, -1, -1]), {2, 3}):
        questions = review_candidates(*given, photo)
        assert {questions["first"][0], questions["second"][0]} == pair

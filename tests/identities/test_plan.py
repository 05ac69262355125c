"""What a new partition does to each face and each identity."""

from dataclasses import replace

import numpy as np
import pytest

from facegraph.identities.plan import Fate, follow, reconcile
from facegraph.identities.state import Known, as_labels
from made_up_states import along_an_arc, decision, ids, labels, random_case, spelled, state_of


def planned(text, state):
    return reconcile(state, labels(text), along_an_arc(*range(len(text))), reclustered=True)


def carried_out(state, plan):
    """The state once the plan has been written."""
    known = dict(state.known)
    for id_, fate in plan.fates.items():
        known[id_] = replace(known.get(id_, Known("active", 1000 + len(known))), status=fate.status, heir=fate.heir)
    return replace(state, identity=plan.identity, cluster=plan.cluster, known=known)


def test_a_part_that_leaves_is_split_from_where_most_of_it_was():
    plan = planned("0001112", state_of("aaaaabb", b="Bo", anchor="......b"))
    new = plan.identity[3]
    assert plan.identity == ["a", "a", "a", new, new, new, "b"]
    assert plan.fates == {"a": Fate(), "b": Fate(), new: Fate(new=True, split_from="a")}
    assert plan.named_splits == ["b"] and plan.counts["split"] == 2


def test_new_faces_come_from_nowhere():
    plan = planned("0001", state_of("aa.."))
    assert plan.fates == {"a": Fate(), plan.identity[3]: Fate(new=True)}
    assert (plan.counts["placed"], plan.counts["moved"], plan.counts["created"]) == (2, 0, 1)


def test_an_identity_whose_faces_mostly_go_to_one_heir_is_merged():
    plan = planned("000111001", state_of("aaabbbccc"))
    assert plan.identity == ids("aaabbbaab") and plan.fates["c"] == Fate("merged", heir="a")
    nothing = dict.fromkeys(("placed", "created", "dissolved"), 0)
    assert plan.counts == {"faces": 9, "identities": 2, "moved": 3, "merged": 1, "split": 1, **nothing}


def test_half_is_not_most():
    plan = planned("00011101", state_of("aaabbbcc"))
    assert plan.fates["c"] == Fate("dissolved", successors=["a", "b"]) and plan.counts["dissolved"] == 1


def test_an_identity_whose_only_face_is_ignored_is_dissolved():
    plan = planned("001", state_of("aab", decision("ignore", [2])))
    assert plan.identity == ids("aa.") and plan.fates == {"b": Fate("dissolved", successors=[])}
    assert plan.counts["faces"] == 2


def test_only_a_face_that_a_decision_placed_remembers_its_cluster():
    plan = planned("000111", state_of("aaabbb", decision("move", [2], [3, 4, 5], "b")))
    assert plan.identity == ids("aabbbb") and plan.cluster == ids("..a...")


@pytest.mark.parametrize(
    ("clusters", "identity", "expected"),
    [
        pytest.param("011.", "aaaa", "0111", id="with most of its identity"),
        pytest.param("0....", "abbcc", "01122", id="an identity that is left out stays whole"),
        pytest.param("0.", "a.", "0.", id="a face with no identity"),
    ],
)
def test_a_face_that_a_run_did_not_see_follows_its_identity(clusters, identity, expected):
    assert spelled(follow(labels(clusters), ids(identity))) == expected


@pytest.mark.parametrize("seed", range(30))
def test_the_fates_account_for_every_change(seed):
    state, clusters, vectors = random_case(seed, decisions=4)
    plan = reconcile(state, clusters, vectors, reclustered=True)
    before, after = np.array(state.identity), np.array(plan.identity)
    alive = set(plan.identity) - {None}
    everyone = alive | set(state.identity)
    assert set(plan.fates) == {id_ for id_ in everyone if not np.array_equal(before == id_, after == id_)}
    for id_, fate in plan.fates.items():
        assert (fate.status == "active") == (id_ in alive) and fate.new == (id_ not in state.known)
        assert {fate.heir, *(fate.successors or ())} - {None} <= alive
    assert plan.counts["identities"] == len(state.known) + plan.counts["created"] - len(everyone - alive)


@pytest.mark.parametrize("seed", range(30))
def test_a_second_run_changes_nothing(seed):
    state, clusters, vectors = random_case(seed, decisions=4)
    first = reconcile(state, clusters, vectors, reclustered=True)
    second = reconcile(carried_out(state, first), clusters, vectors, reclustered=True)
    assert (second.identity, second.cluster, second.fates) == (first.identity, first.cluster, {})


@pytest.mark.parametrize("seed", range(30))
def test_undoing_every_decision_gives_the_methods_clusters_back(seed):
    state, clusters, vectors = random_case(seed, decisions=4)
    undone = replace(carried_out(state, reconcile(state, clusters, vectors, reclustered=True)), decisions=())
    plan = reconcile(undone, as_labels(undone.method_clusters()), vectors)
    assert spelled(plan.identity) == spelled(clusters)

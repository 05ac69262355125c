"""Decisions and names hold whatever a method says, and change no more than they must."""

from dataclasses import replace

import numpy as np
import pytest

from facegraph.identities.constraints import apply_decisions
from facegraph.identities.decisions import in_the_way
from made_up_states import along_an_arc, decision, labels, random_case, spelled, state_of

WIDEST_GAP_AFTER_FOUR = along_an_arc(0, 3, 8, 10, 40, 44)


def decided(text, state):
    return spelled(apply_decisions(labels(text), state, WIDEST_GAP_AFTER_FOUR).tolist())


@pytest.mark.parametrize(
    ("clusters", "made", "expected"),
    [
        pytest.param("001122", decision("same", [0], [2]), "000011", id="same joins two clusters"),
        pytest.param("001122", decision("merge", [0, 1], [4, 5]), "001100", id="merge"),
        pytest.param("001112", decision("merge", [0, 1, 2], [5]), "000110", id="a stray is pulled out alone"),
        pytest.param("000112", decision("confirm", [0, 1, 3, 4], about="a"), "000001", id="confirm brings clusters"),
        pytest.param("000111", decision("move", [2], [3, 4, 5], "b"), "001111", id="a face moves alone"),
        pytest.param("000000", decision("different", [0], [5]), "000011", id="different cuts the weakest link"),
        pytest.param("000000", decision("different", [0], [3]), "001111", id="the weakest between the two"),
        pytest.param("000111", decision("different", [0], [5]), "000111", id="already apart"),
        pytest.param("000000", decision("split", [0, 5], [1, 2, 3], "a"), "011100", id="each side stays whole"),
        pytest.param("000000", decision("reject", [1], [0, 2, 3], "a"), "010000", id="reject"),
        pytest.param("000111", decision("ignore", [1]), "0.0111", id="ignore"),
        pytest.param("000...", decision("same", [3], [4]), "00011.", id="faces that no method placed"),
    ],
)
def test_a_decision_changes_only_what_it_must(clusters, made, expected):
    assert decided(clusters, state_of("......", made)) == expected


def test_an_ignored_face_links_nobody():
    vectors, apart = along_an_arc(0, 12, 22, 30, 50), decision("different", [0], [4])
    assert spelled(apply_decisions(labels("00000"), state_of(".....", apart), vectors)) == "00001"
    state = state_of(".....", apart, decision("ignore", [1]))
    assert spelled(apply_decisions(labels("00000"), state, vectors)) == "0.111"


def test_decisions_bind_rows_and_not_places():
    state = state_of("...", decision("different", [0], [5]), decision("same", [1], [2]), rows=[0, 4, 5])
    assert decided("000", state) == "011"


@pytest.mark.parametrize(
    ("other_name", "made", "expected"),
    [
        pytest.param("Bo", [], "000011", id="two names"),
        pytest.param("ANN", [], "000000", id="one name in two cases"),
        pytest.param("Bo", [decision("same", [0], [5], "ab")], "000000", id="allowed by same"),
        pytest.param("Bo", [decision("merge", [0], [5], "ab")], "000000", id="allowed by merge"),
    ],
)
def test_a_method_cannot_merge_two_names(other_name, made, expected):
    assert decided("000000", state_of("a....b", *made, a="Ann", b=other_name)) == expected


def test_a_contradiction_names_the_decisions_in_its_way():
    chain = [decision("same", [0], [1]), decision("merge", [1, 2], [3])]
    earlier = [decision("same", [7], [8]), *chain]
    assert in_the_way(earlier, decision("different", [0], [3])) == [link.id for link in chain]
    assert in_the_way(earlier, decision("ignore", [8])) == [earlier[0].id]
    assert in_the_way(earlier, decision("different", [0], [7])) == []


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_every_decision_holds(seed, named):
    state, clusters, vectors = random_case(seed, decisions=8)
    if named:
        state = replace(state, known={id_: replace(known, name=id_) for id_, known in state.known.items()})
    given = clusters.copy()
    result = apply_decisions(clusters, state, vectors)
    assert np.array_equal(clusters, given)
    ignored = {face for made in state.decisions if made.kind == "ignore" for face in made.faces}
    assert set(np.flatnonzero(result < 0).tolist()) == ignored
    for made in state.decisions:
        first, second = (set(result[side].tolist()) - {-1} for side in made.sides)
        if made.kind in ("same", "merge", "move", "confirm"):
            assert len(first | second) == 1, made
        else:
            assert first.isdisjoint(second), made


@pytest.mark.parametrize("seed", range(20))
def test_clusters_that_no_decision_touches_stay_as_they_are(seed):
    state, clusters, vectors = random_case(seed, decisions=1)
    result = apply_decisions(clusters, state, vectors)
    for label in set(clusters.tolist()) - set(clusters[state.decisions[0].faces].tolist()):
        assert np.array_equal(result == result[clusters == label][0], clusters == label)

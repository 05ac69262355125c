"""What a state says of its own faces."""

import pytest

from facegraph.identities.state import Known, as_labels
from made_up_states import decision, state_of


def test_rows_outside_a_state_have_no_position():
    assert state_of("aab", rows=[2, 5, 9]).positions([9, 0, 2, 6, 70]).tolist() == [2, 0]
    assert state_of("").positions([0, 1]).tolist() == []


def test_a_placed_decision_binds_only_the_faces_that_are_there():
    (placed,) = state_of("aab", decision("split", [5, 7], [2, 9]), rows=[2, 5, 9]).placed_decisions()
    assert placed.kind == "split" and placed.sides == ([1], [0, 2])


def test_the_methods_clusters_leave_decisions_out():
    assert state_of("aab.", cluster=".x..").method_clusters() == ["a", "x", "b", None]


def test_a_name_stands_on_the_faces_that_it_was_given_to():
    assert state_of("aaabb", anchor="a..ab", a="Ann").named_faces() == {"a": [0, 3]}


def test_a_name_whose_faces_are_gone_stands_on_the_present_ones():
    assert state_of("baa", a="Ann").named_faces() == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("kind", "about", "left"),
    [
        ("split", "a", [0]),
        ("reject", "a", [0]),
        ("move", "b", [0]),
        ("split", "b", [0, 1]),
        ("reject", "b", [0, 1]),
        ("move", "a", [0, 1]),
        ("same", "b", [0, 1]),
    ],
)
def test_a_face_that_was_taken_out_no_longer_stands_for_the_name(kind, about, left):
    state = state_of("aab", decision(kind, [1], [2], about), anchor="aa.", a="Ann")
    assert state.named_faces() == {"a": left}


def test_a_move_into_what_became_the_named_identity_takes_nothing_out():
    state = state_of("aaa", decision("move", [1], [2], "b"), anchor="aa.", a="Ann", b=Known("merged", 0, heir="a"))
    assert state.named_faces() == {"a": [0, 1]}


def test_merges_are_followed_to_their_end():
    state = state_of("c", a=Known("merged", 0, heir="b"), b=Known("merged", 1, heir="c"))
    assert [state.final_heir(id_) for id_ in "abcz"] == ["c", "c", "c", "z"]


def test_keys_are_numbered_as_they_appear():
    assert as_labels(["z", None, "a", "z"]).tolist() == [0, -1, 1, 0]

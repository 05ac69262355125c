"""What a person is told before a correction changes a name in a way that they may not expect."""

import pytest

from facegraph.identities.naming import mention, surprises
from facegraph.identities.plan import reconcile
from facegraph.identities.state import Known
from made_up_states import along_an_arc, decision, ids, labels, state_of


def told(clusters, state, *, keep=None, merging=False):
    wanted = keep and ids(keep * len(clusters))
    plan = reconcile(state, labels(clusters), along_an_arc(*range(len(clusters))), wanted=wanted)
    return surprises(state, plan, merging=merging)


@pytest.mark.parametrize(
    ("lost", "subject"),
    [(Known("active", 0, "Bo"), "“Bo”"), (Known("active", 0, has_notes=True), "An identity with notes")],
)
def test_a_described_identity_that_loses_its_last_face_is_a_surprise(lost, subject):
    found = told("001", state_of("aab", decision("ignore", [2]), b=lost))
    assert list(found) == [mention("b", lost.name)]
    assert found[mention("b", lost.name)].startswith(f"{subject} is left with no faces")


def test_a_plain_identity_goes_without_a_word():
    assert told("001", state_of("aab", decision("ignore", [2]))) == {}
    assert told("000", state_of("aab")) == {}


@pytest.mark.parametrize("merging", [False, True])
def test_a_name_that_gives_way_to_another_is_a_surprise(merging):
    state = state_of("aab", decision("merge", [0, 1], [2], "ab"), a="Ann", b="Bo")
    found = told("001", state, keep="a", merging=merging)
    assert list(found) == [mention("b", "Bo")] and "“Bo” becomes part of “Ann”" in found[mention("b", "Bo")]


def test_the_same_name_in_another_case_is_no_surprise():
    assert told("000", state_of("aab", a="Ann", b="ANN")) == {}


def test_a_name_that_spreads_from_the_smaller_part_is_a_surprise_except_in_a_merge():
    state = state_of("abbb", a="Ann")
    assert "passes to all 4 faces" in told("0000", state)[mention("a", "Ann")]
    assert told("0000", state, merging=True) == {}
    assert told("0000", state_of("aaab", a="Ann")) == {}


def test_a_renamed_identity_is_mentioned_anew():
    assert len({mention("a", "Ann"), mention("a", "Bo"), mention("a", None), mention("b", "Ann")}) == 4

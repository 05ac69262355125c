"""The claims to an id, in the order that docs/identities.md gives them."""

import re
from collections import Counter

import pytest

from facegraph.identities.matching import match_ids
from facegraph.identities.state import Known, as_labels
from made_up_states import decision, ids, labels, random_case, state_of

MERGED_INTO_A = Known("merged", 0, heir="a")


def matched(text, state, wanted=None):
    """Each cluster's id in the order of the labels, with "+" for a new one."""
    found = match_ids(labels(text).tolist(), state, wanted and ids(wanted))
    return "".join(id_ if id_ in state.known else "+" for _, id_ in sorted(found.items()))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param("aabb", "1100", "ba", id="renumbered"),
        pytest.param("aaaaa", "00111", "+a", id="the larger part keeps the id"),
        pytest.param("aabbb", "00000", "b", id="the larger of two that join"),
        pytest.param("bbaa", "0000", "a", id="the older of two equals"),
        pytest.param("aa...", "00011", "a+", id="new faces"),
        pytest.param("aaab", "..0.", "a", id="faces in no cluster claim nothing"),
        pytest.param("aaaabbb", "0000001", "a+", id="no id for a remnant of what went elsewhere"),
    ],
)
def test_an_id_goes_to_the_cluster_that_shares_most_faces(before, after, expected):
    assert matched(after, state_of(before)) == expected


def test_a_named_id_follows_the_faces_that_were_named():
    assert matched("00111", state_of("aaaaa", anchor="aa...", a="Ann")) == "a+"


def test_a_confirmed_id_follows_the_faces_that_were_confirmed():
    assert matched("00111", state_of("aaaaa", decision("confirm", [0, 1], about="a"))) == "a+"


def test_a_name_outweighs_size_age_and_a_confirmation():
    assert matched("0000", state_of("aaab", decision("confirm", [0, 1, 2], about="a"), b="Bo")) == "b"


def test_a_split_leaves_the_name_with_the_faces_that_were_not_listed():
    state = state_of("aaaa", decision("split", [0, 1, 2], [3], "a"), anchor="aaaa", a="Ann")
    assert matched("0001", state) == "+a"


def test_an_id_that_is_asked_for_outweighs_size_but_not_a_name():
    assert matched("0000", state_of("aaab"), wanted="bbbb") == "b"
    assert matched("0000", state_of("aaab", a="Ann"), wanted="bbbb") == "a"


@pytest.mark.parametrize("retired", [MERGED_INTO_A, Known("dissolved", 0)], ids=["merged", "dissolved"])
def test_a_retired_id_comes_back_when_its_faces_part_from_their_host(retired):
    assert matched("00011", state_of("aaaaa", former="...bb", b=retired)) == "ab"
    assert matched("00111", state_of("aaaaa", former="..bbb", b=retired)) == "ab", "also if they were most of it"


@pytest.mark.parametrize(
    ("former", "after", "expected"),
    [
        pytest.param("..bbbbb", "0000000", "a", id="its faces outnumber their host's"),
        pytest.param("......b", "0000111", "a+", id="the cluster is mostly other faces"),
    ],
)
def test_a_retired_id_stays_away(former, after, expected):
    assert matched(after, state_of("aaaaaaa", former=former, b=MERGED_INTO_A)) == expected


def test_new_ids_are_random():
    found = [match_ids([0], state_of("."))[0] for _ in range(2)]
    assert found[0] != found[1] and all(re.fullmatch("p[0-9a-f]{16}", id_) for id_ in found)


@pytest.mark.parametrize("seed", range(20))
def test_each_cluster_gets_an_id_of_its_own_and_an_old_id_only_with_some_of_its_faces(seed):
    state, clusters, _ = random_case(seed)
    found = match_ids(clusters.tolist(), state)
    assert set(found) == set(clusters.tolist()) and len(set(found.values())) == len(found)
    shared = Counter(zip(clusters.tolist(), state.identity, strict=True))
    assert all(shared[label, id_] for label, id_ in found.items() if id_ in state.known)
    assert max(shared[claim] for claim in found.items()) == max(shared.values())


@pytest.mark.parametrize("seed", range(20))
def test_the_same_partition_keeps_every_id(seed):
    state, _, _ = random_case(seed)
    renumbered = (9 - as_labels(state.identity)).tolist()
    found = match_ids(renumbered, state)
    assert [found[label] for label in renumbered] == state.identity

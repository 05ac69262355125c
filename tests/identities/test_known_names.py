"""Known names gather and part faces, and give way to what a person said."""

from dataclasses import replace

import numpy as np
import pytest

from facegraph.identities.decisions import in_the_way
from facegraph.identities.known_names import plan_names
from facegraph.identities.lineage import Status
from facegraph.identities.plan import reconcile
from facegraph.identities.state import Known, as_labels
from made_up_states import along_an_arc, decision, random_case, state_of

ARC = along_an_arc(0, 3, 8, 10, 40, 44)


def named(state, text, vectors=ARC):
    """Each face's name afterwards, with "-" for an identity that has none, and the naming."""
    claims = {row: name for row, name in enumerate(text) if name != "."}
    people = {name: [row for row in claims if claims[row] == name] for name in claims.values()}
    naming = plan_names(state, people, claims, 1000)
    plan, known = reconcile(naming.state, as_labels(state.identity), vectors), naming.state.known
    return "".join("." if not id_ else (id_ in known and known[id_].name) or "-" for id_ in plan.identity), naming


@pytest.mark.parametrize(
    ("state", "names", "expected", "refused"),
    [
        pytest.param(state_of("......"), "XX.Y..", "XX.Y..", [], id="faces that no run has seen"),
        pytest.param(state_of("aaabbc"), "X..XX.", "X--XX-", [], id="a stray comes alone"),
        pytest.param(state_of("aaaaaa"), "X....Y", "XXXXYY", [], id="two names cut the weakest link"),
        pytest.param(state_of("aabbbb", anchor="aa....", a="x"), "..X...", "xxx---", [], id="a face joins alone"),
        pytest.param(state_of("aaaaaa", anchor="a.....", a="Z"), "X....Y", "ZZZZYY", [0], id="a run's guess gives way"),
        pytest.param(state_of("aaabbb", anchor="aaabbb", a="X", b="X"), "XX.X..", "XXXXXX", [3], id="namesakes"),
        pytest.param(
            state_of("aaaaa.", anchor="aabb..", a="Z", b=Known(Status.MERGED, 0, "X", "a")),
            "..X..X",
            "ZZZZZZ",
            [],
            id="a merged name",
        ),
        pytest.param(state_of("abbbcc", decision("reject", [0], [1, 2], "b")), "XXX...", "-XXX--", [0], id="apart"),
        pytest.param(state_of("aabbcc", decision("same", [0], [1])), "XY....", "------", [0, 1], id="together"),
        pytest.param(state_of("aaabbb", decision("confirm", [0, 1, 2], [], "a")), "YXX...", "XXX---", [0], id="most"),
        pytest.param(state_of(".aabbb", decision("ignore", [0])), "XX....", ".XX---", [0], id="ignored"),
    ],
)
def test_names_change_what_they_must(state, names, expected, refused):
    found, naming = named(state, names)
    assert (found, sorted(naming.refused)) == (expected, refused)


def test_any_names_hold_beside_any_decisions_and_in_any_later_partition():
    for seed in range(100):
        state, later, vectors = random_case(seed, decisions=5)
        # As in a store: the decisions hold already, and each is about the identities that it made.
        state = state_of("a" * 24, *[replace(d, identities=["z"]) for d in state.decisions])
        identity = reconcile(state, np.random.default_rng(seed).integers(0, 5, 24), vectors).identity
        state = replace(state, identity=identity, known={id_: Known(Status.ACTIVE, 0) for id_ in identity if id_})
        text = "".join(np.random.default_rng(seed).choice(list("WXYZ..."), 24))
        found, naming = named(state, text, vectors)
        given = [row for one in naming.decisions for row in one.sides[0]]
        assert sorted([*given, *naming.refused]) == [row for row, name in enumerate(text) if name != "."]
        assert [found[row] for row in given] == [text[row] for row in given], seed
        assert not in_the_way(naming.state.decisions[:-1], naming.state.decisions[-1]), seed
        after = reconcile(naming.state, later, vectors, reclustered=True).identity
        assert [naming.names[after[row]] for row in given] == [text[row] for row in given], seed

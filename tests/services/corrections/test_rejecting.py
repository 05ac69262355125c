"""Rejections from an identity too large to bind face by face."""

import pytest

from facegraph.errors import Conflict
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import erase_face
from facegraph.services.review import review_queue
from platform_data import ACTOR, assert_sound, groups, load, membership, run
from shared_data import people

pytestmark = pytest.mark.usefixtures("workers")

SIZE = 160
BOUND = "MATCH (:Decision {collection: $name, id: $id})-[b:BINDS]->(f) RETURN f.id ORDER BY b.side"


@pytest.fixture
def large(deps, cypher, name):
    """The id of f0 to f159. Four more faces are another person."""
    load(deps, name, people([SIZE, 4])[0])
    run(deps, name, method="components", threshold=0.6)
    return membership(cypher, name)["f0"]


def reject(deps, name, face, actor=ACTOR, **more):
    return decide(deps, name, "reject", faces=[face], actor=actor, **more)


def unbound_member(cypher, name, rejection):
    bound = {face for [face] in cypher(BOUND, name=name, id=rejection["id"])}
    return next(face for row in range(SIZE) if (face := f"f{row}") not in bound)


def test_each_binds_a_bounded_number_of_faces_and_moves_one(deps, cypher, name, large):
    edit_identity(deps, name, large, {"name": "Subject A"}, actor=ACTOR)
    made = [reject(deps, name, f"f{row}") for row in range(3)]
    assert [(one["moved"], one["sizes"]) for one in made] == [(1, [1, SIZE - 1 - n]) for n in range(3)]
    assert [len(cypher(BOUND, name=name, id=one["id"])) for one in made] == [101] * 3
    for options in ({"threshold": 0.6}, {"threshold": -1}, {"method": "auto"}):
        run(deps, name, **options)
        homes = membership(cypher, name)
        assert {face for face in homes if homes[face] == large} >= {f"f{row}" for row in range(3, SIZE)}
        assert len({large, homes["f0"], homes["f1"], homes["f2"]}) == 4
    undo(deps, name, made[2]["id"], actor=ACTOR)
    assert membership(cypher, name)["f2"] == large
    assert_sound(cypher, name)


def test_it_holds_against_a_face_that_it_does_not_bind_wherever_that_goes(deps, cypher, name, large):
    made = reject(deps, name, "f0")
    other = unbound_member(cypher, name, made)
    for [face] in cypher(BOUND, name=name, id=made["id"])[1:3]:
        erase_face(deps, name, face, actor=ACTOR)
    run(deps, name, threshold=0.9999)
    cypher("MATCH (c:Collection {name: $name}) SET c.history_floor = c.seq", name=name)  # as after a hundred runs
    for threshold in (0.6, 0.9999, -1):
        run(deps, name, threshold=threshold)
        homes = membership(cypher, name)
        assert homes["f0"] not in {homes.get(f"f{row}") for row in range(1, SIZE)}
    with pytest.raises(Conflict) as refused:
        decide(deps, name, "same", faces=["f0", other], actor=ACTOR)
    assert [one["id"] for one in refused.value.details["decisions"]] == [made["id"]]


def test_a_face_that_it_does_not_bind_can_be_freed_from_it(deps, cypher, name, large):
    other = unbound_member(cypher, name, reject(deps, name, "f0"))
    moved = decide(
        deps, name, "move", faces=[other], identities=[membership(cypher, name)["f0"]], overrule=True, actor=ACTOR
    )
    run(deps, name)
    assert {"f0", other} in groups(membership(cypher, name))
    undo(deps, name, moved["id"], actor=ACTOR)
    homes = membership(cypher, name)
    assert homes[other] == large != homes["f0"]


def test_a_face_that_was_merged_in_alone_gets_its_id_and_name_back(deps, cypher, name, large):
    decide(deps, name, "split", faces=[lone := f"f{SIZE}"], actor=ACTOR)
    own = membership(cypher, name)[lone]
    for identity in (large, own):
        edit_identity(deps, name, identity, {"name": f"Of {identity}"}, actor=ACTOR)
    decide(deps, name, "merge", identities=[large, own], actor=ACTOR)
    assert reject(deps, name, lone, overrule=True)["now_in"] == [[own], [large]]
    assert_sound(cypher, name)


@pytest.mark.parametrize("kind", ["reject", "ignore"])
def test_one_editors_undo_leaves_anothers_equal_answer(deps, cypher, name, large, kind):
    decide(deps, name, "confirm", identities=[large], actor=ACTOR)
    given = {"faces": ["f0"], "identities": [large] * (kind == "reject"), "overrule": True}
    first, again, second = (decide(deps, name, kind, **given, actor=actor) for actor in ("ann", "ann", "bob"))
    assert first["id"] == again["id"] != second["id"] and (first["moved"], second["moved"]) == (1, 0)
    undo(deps, name, first["id"], actor="ann")
    run(deps, name)
    assert membership(cypher, name)["f0"] != large
    undo(deps, name, second["id"], actor="bob")
    assert membership(cypher, name)["f0"] == large
    assert_sound(cypher, name)


def test_no_to_a_doubtful_member_takes_out_that_face_alone_and_for_good(deps, cypher, name):
    load(deps, name, people([30], spread=0.2)[0])
    run(deps, name, method="components", threshold=0.2)
    refused = set()
    for _ in range(3):
        [question] = review_queue(deps, name, kind="member", limit=1, actor=ACTOR).items
        assert decide(deps, name, **question["no"], actor=ACTOR)["moved"] == 1
        refused.add(question["faces"][0]["id"])
    run(deps, name)
    homes = membership(cypher, name)
    assert groups(homes) == {frozenset(homes.keys() - refused), *(frozenset([face]) for face in refused)}
    asked = review_queue(deps, name, actor=ACTOR).items
    assert not refused & {face["id"] for question in asked for face in question["faces"]}

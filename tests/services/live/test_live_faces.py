import pytest

from facegraph.services.corrections import decide
from facegraph.services.faces import await_identities
from platform_data import ACTOR, assert_sound, groups, load, membership, run, true_groups
from shared_data import people

pytestmark = pytest.mark.usefixtures("workers")


def post(deps, name, vectors, ids):
    load(deps, name, vectors, ids, live=True)
    return {state["id"]: state["identity_id"] for state in await_identities(deps, name, ids, 120)}


def test_a_posted_face_joins_its_person_and_a_stranger_starts_anew(deps, cypher, name):
    vectors, _ = people([9, 8, 8, 8, 1])
    load(deps, name, vectors[1:-1], first=1)
    run(deps, name)
    before = membership(cypher, name)
    placed = post(deps, name, vectors[[0, -1]], ["known", "stranger"])
    assert placed["known"] == before["f1"]
    assert placed["stranger"] not in {None, *before.values()}
    edges = "MATCH (:Face {collection: $name, id: 'known'})-[e:SIMILAR_TO]->() RETURN count(e)"
    assert cypher(edges, name=name) == [[10]]
    assert_sound(cypher, name)
    assert run(deps, name)["counts"]["moved"] == 0
    assert_sound(cypher, name)


def test_faces_posted_to_an_empty_collection_get_identities(deps, cypher, name):
    vectors, truth = people([5, 4, 3, 1], dimension=512, spread=0.1)
    for row in (0, 5, 1):
        post(deps, name, vectors[[row]], [f"f{row}"])
    post(deps, name, vectors, [f"f{row}" for row in range(len(vectors))])
    assert groups(membership(cypher, name)) == true_groups(truth)
    assert_sound(cypher, name)


def test_live_faces_follow_a_merge_and_do_not_bridge_a_split(deps, cypher, name):
    vectors, _ = people([8, 8, 8, 8])
    load(deps, name, vectors)
    run(deps, name, method="components", threshold=0.7)
    start = membership(cypher, name)
    decide(deps, name, "merge", identities=[start["f0"], start["f8"]], actor=ACTOR)
    decide(deps, name, "split", faces=["f16", "f17", "f18", "f19"], actor=ACTOR)
    placed = post(deps, name, [vectors[8:16].mean(axis=0), vectors[16:24].mean(axis=0)], ["merged", "between"])
    homes = membership(cypher, name)
    assert placed["merged"] == start["f0"]
    assert homes["f16"] != homes["f20"] and placed["between"] in (homes["f16"], homes["f20"])
    assert_sound(cypher, name)

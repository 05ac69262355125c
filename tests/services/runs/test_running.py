from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facegraph.errors import Conflict
from facegraph.services.core import read_collection
from facegraph.services.jobs import await_job, cancel_job
from facegraph.services.runs import get_run, list_runs, request_run
from platform_data import ACTOR, assert_sound, groups, load, membership, run, true_groups
from shared_data import people

pytestmark = pytest.mark.usefixtures("workers")


@pytest.mark.parametrize("method", ["auto", "chinese-whispers", "infomap", "rank-order", "facemap", "online", "leiden"])
def test_a_method_finds_the_people_and_writes_a_sound_graph(deps, cypher, name, method):
    vectors, truth = people([14, 9, 6, 5, 4, 4, 1, 1, 1])
    load(deps, name, vectors)
    done = run(deps, name, method=method, threshold=0.7)
    assert groups(membership(cypher, name)) == true_groups(truth)
    assert (done["counts"]["faces"], done["counts"]["identities"], done["recall"]) == (45, 9, 1)
    assert_sound(cypher, name)


AWKWARD = {
    "one": people([1])[0],
    "two": people([2])[0],
    "fewer than k": people([3, 2])[0],
    "strangers": people([1] * 30)[0],
    "more than k copies": np.repeat(people([1, 1])[0], [220, 2], axis=0),
}


@pytest.mark.parametrize("vectors", AWKWARD.values(), ids=AWKWARD)
def test_awkward_collections_give_every_face_one_identity(deps, cypher, name, vectors):
    load(deps, name, vectors)
    for method in ("auto", "rank-order", "chinese-whispers", "infomap"):
        run(deps, name, method=method)
        assert all(membership(cypher, name).values())
        assert_sound(cypher, name)


def test_stored_edges_go_to_the_true_nearest_faces(deps, cypher, name):
    vectors, _ = people([15, 15, 10])
    load(deps, name, vectors)
    run(deps, name, method="components", threshold=0.7)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit[7]
    nearest = np.argsort(-cosines)[1:11]
    edges = cypher(
        """MATCH (:Face {collection: $name, id: 'f7'})-[e:SIMILAR_TO]->(g) WHERE e.rank <= 10
        RETURN g.id, e.similarity ORDER BY e.rank""",
        name=name,
    )
    assert edges == [[f"f{row}", pytest.approx(cosines[row], abs=1e-5)] for row in nearest]


def test_a_collection_remembers_the_last_choice_and_a_dry_run_changes_nothing(deps, cypher, name):
    load(deps, name, people([6, 6])[0])
    run(deps, name, method="components", threshold=0.7)
    before = membership(cypher, name)
    preview = run(deps, name, threshold=0.999, dry_run=True)
    assert preview["counts"]["identities"] == 12
    assert membership(cypher, name) == before
    again = run(deps, name)
    assert (again["method"], again["threshold"], again["counts"]["moved"]) == ("components", 0.7, 0)


def test_asking_three_times_at_once_starts_one_run(deps, name):
    load(deps, name, people([30] * 10)[0])
    with ThreadPoolExecutor(3) as pool:
        asked = list(pool.map(lambda _: request_run(deps, name, {}, actor=ACTOR)["id"], range(3)))
    assert len(set(asked)) == len(list_runs(deps, name).items) == 1
    assert await_job(deps, asked[0])["status"] == "succeeded"


def test_a_waiting_run_can_be_cancelled_but_a_finished_one_cannot(deps, name):
    load(deps, name, people([30] * 10)[0])
    first = request_run(deps, name, {"method": "infomap"}, actor=ACTOR)["id"]
    second = request_run(deps, name, {"method": "components"}, actor=ACTOR)["id"]
    cancel_job(deps, second, actor=ACTOR)
    assert [await_job(deps, id_)["status"] for id_ in (first, second)] == ["succeeded", "cancelled"]
    assert read_collection(deps, name).last_run == first
    with pytest.raises(Conflict, match="already succeeded"):
        cancel_job(deps, first, actor=ACTOR)


def test_a_run_on_an_empty_collection_fails_with_the_reason(deps, cli, name):
    cli.run("configure", "-c", name)
    asked = request_run(deps, name, {}, actor=ACTOR)["id"]
    await_job(deps, asked)
    done = get_run(deps, name, asked)
    assert done["status"] == "failed" and "no faces" in done["error"]


def test_a_run_after_more_faces_equals_a_fresh_one_and_rewrites_few_edges(deps, cypher, name):
    vectors, _ = people([12] * 25)
    load(deps, name, vectors[:-3])
    run(deps, name, method="infomap", threshold=0.7)
    load(deps, name, vectors[-3:], first=297)
    done = run(deps, name)
    load(deps, f"{name}-fresh", vectors)
    run(deps, f"{name}-fresh", method="infomap", threshold=0.7)
    edges = """MATCH (f:Face {collection: $name})-[e:SIMILAR_TO]->(g) WHERE f._row >= 0
        RETURN f.id, g.id, e.rank, e.used ORDER BY f.id, g.id"""
    assert cypher(edges, name=name) == cypher(edges, name=f"{name}-fresh")
    assert cypher("MATCH (r:Job {id: $id}) RETURN r.edges_rewritten_for", id=done["id"])[0][0] < 40


def test_rollback_brings_back_the_ids_of_an_earlier_run(deps, cypher, name):
    load(deps, name, people([6, 5, 4])[0])
    first = run(deps, name, method="components", threshold=0.7)
    before = membership(cypher, name)
    for threshold, count in ((-1, 1), (0.999, 15)):
        assert run(deps, name, threshold=threshold)["counts"]["identities"] == count
        run(deps, name, rollback_to=first["id"])
        assert membership(cypher, name) == before
        assert_sound(cypher, name)

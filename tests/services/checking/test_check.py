"""`check` finds what a stray write broke, and `--repair` mends it."""

import json

import numpy as np
import pytest

from by_hand import cluster, problems, work
from facegraph.services.core import read_collection
from facegraph.services.erasure import Erased, erase_collection, erase_face
from platform_data import ACTOR, assert_sound, load, membership
from shared_data import people

VECTORS, _ = people([5] * 4)
FOUND = """MATCH (c:Collection {name: $name}), (f:Face {collection: $name, id: 'f0'})-[:MEMBER_OF]->(i),
    (g:Face {collection: $name, id: 'f5'})-[:MEMBER_OF]->(j) """
EDGES = """MATCH (f:Face {collection: $name})-[e:SIMILAR_TO]->(g) WHERE f._row >= 0 AND e.rank IS NOT NULL
    RETURN f.id, e.rank, g.id, round(e.similarity, 3) ORDER BY f.id, e.rank"""
STRAY_WRITES = {
    "MATCH (f)-[m:MEMBER_OF]->() DELETE m": "identity_id",
    "CREATE (f)-[:MEMBER_OF]->(j)": "identity_id",
    "SET f.identity_id = j.id": "identity_id",
    "SET f.identity_id = 7": "identity_id",
    "MATCH (f)-[m:MEMBER_OF]->() DELETE m CREATE (f)-[:MEMBER_OF]->(j)": "identity_id",
    "MATCH (f)-[m:MEMBER_OF]->() DELETE m REMOVE f.identity_id": "identity_id",
    "DETACH DELETE i": "identity_id",
    "SET i.size = 99, j.status = 'merged'": "wrong size",
    "SET i.quality = 'high'": "wrong size",
    "CREATE (:Note)-[:MEMBER_OF]->(i)": "wrong size",
    "CREATE (:Identity {collection: $name, id: 'made up', status: 'active', size: 3})": "wrong size",
    "SET f.confidence = 'sure', g.identity_quality = 2": "confidence",
    "CREATE (:Face {collection: $name, id: 'made up'})-[:MEMBER_OF]->(i)": "no vector",
    "CREATE (copy:Face) SET copy = f {.*, id: 'copy'}": "no vector",
    "MATCH (f)-[e:SIMILAR_TO {rank: 7}]->() DELETE e": "SIMILAR_TO",
    "MATCH (f)-[e:SIMILAR_TO]->() SET e.used = true": "SIMILAR_TO",
    "MATCH (f)-[e:SIMILAR_TO {rank: 1}]->() SET e.similarity = 0.1": "SIMILAR_TO",
    "CREATE (f)-[:SIMILAR_TO]->(c)": "SIMILAR_TO",
    "MATCH (f)-[e:SIMILAR_TO]-() SET e.used = false, startNode(e)._edges = 0": "used edges",
    "SET c.faces = 1, c.identities = 1": "counts",
    "SET c.publishing = 'run-0', c.holding = 'run-0'": "flags",
    "SET c.lists = 'gone'": "files of the last run",
}


@pytest.fixture(scope="module")
def store(empty_store):
    return empty_store()


@pytest.fixture
def case(store, name):
    load(store, name, VECTORS)
    cluster(store, name)
    return name


@pytest.mark.parametrize("write", STRAY_WRITES)
def test_a_stray_write_is_found_and_mended(store, bolt, case, write):
    before = membership(bolt, case), bolt(EDGES, name=case)
    bolt(FOUND + write, name=case)
    assert STRAY_WRITES[write] in problems(store, case)[0].what

    mended = problems(store, case, repair=True)
    assert mended and all(problem.repaired for problem in mended), mended
    work(store)
    assert problems(store, case) == []
    assert_sound(bolt, case)
    assert (membership(bolt, case), bolt(EDGES, name=case)) == before


def test_the_vector_of_a_deleted_face_is_erased(store, bolt, case):
    bolt(FOUND + "DETACH DELETE f", name=case)
    assert problems(store, case)[0].examples == ["row 0"]
    assert all(problem.repaired for problem in problems(store, case, repair=True))
    work(store)
    assert_sound(bolt, case)
    assert store.folder(read_collection(store, case)).vectors(20).any(axis=1).tolist() == [False] + [True] * 19
    assert load(store, case, VECTORS[:1]).states == ["added"], "nobody asked for it to stay away"
    cluster(store, case)
    assert problems(store, case) == []


def test_an_erasure_that_only_the_ledger_has_is_finished(store, bolt, case):
    erased = Erased(store, case)
    store.ledger.append(
        [erased.entry("face", "f3") | {"vector": "", "row": 3, "store": read_collection(store, case).uid}]
    )
    assert [problem.examples for problem in problems(store, case, repair=True)] == [["f3"]]
    assert "f3" not in membership(bolt, case)


def test_a_damaged_vault_is_reported_and_nothing_is_deleted(store, bolt, case):
    folder = store.folder(read_collection(store, case))
    folder.zero([2])
    [problem] = problems(store, case, repair=True)
    assert (problem.examples, problem.repaired) == (["f2"], False) and "erase those faces" in problem.remedy
    erase_face(store, case, "f2", actor=ACTOR)
    assert problems(store, case) == []

    with folder.vector_file.open("r+b") as file:
        file.write(np.ascontiguousarray(folder.vectors(20)[19]).tobytes())
    assert "SIMILAR_TO" in problems(store, case)[0].what, "another face's vector does not fit the stored cosines"
    folder.vector_file.unlink()
    [problem] = problems(store, case, repair=True)
    assert "missing" in problem.what and not problem.repaired
    assert len(membership(bolt, case)) == 19
    erase_collection(store, case, actor=ACTOR)  # the other tests share the store


@pytest.mark.parametrize(("bundle", "array"), [("lists", "neighbours"), ("review", "priority")])
def test_a_run_that_lost_one_of_its_files_is_found_and_mended(store, case, bundle, array):
    collection = read_collection(store, case)
    (store.folder(collection).bundle_path(getattr(collection, bundle)) / f"{array}.npy").unlink()
    assert problems(store, case, repair=True)[0].examples == [bundle]
    work(store)
    assert problems(store, case) == []


def test_the_command_covers_the_whole_store(empty_store, bolt, command_line):
    store = empty_store()
    load(store, "case", VECTORS)
    cli = command_line(store)
    bolt("DROP INDEX face_left")
    bolt("MATCH (c:Collection) SET c.faces = 0")
    result = cli.run("check", check=False)
    assert result.returncode == 1 and "'face_left'" in result.stdout and "--repair" in result.stdout
    report = json.loads(cli.run("check", "--repair", "--json").stdout)
    assert report["ok"] and [problem["collection"] for problem in report["problems"]] == [None, "case"]
    assert problems(store) == []

    bolt("MATCH (c:Collection) DELETE c")
    assert [(problem.count, problem.repaired) for problem in problems(store, repair=True)] == [(20, False), (1, False)]
    assert len(membership(bolt, "case")) == 20

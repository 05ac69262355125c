from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from facegraph.errors import Gone, NotFound, Unavailable
from facegraph.services import erasure
from facegraph.services.browse import get_identity
from facegraph.services.core import put_collection, read_collection
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_expired
from facegraph.services.jobs import await_job
from facegraph.services.runs import request_run
from home_files import holding
from platform_data import ACTOR, assert_sound, load, membership, run
from servers import wait_until
from shared_data import people

pytestmark = pytest.mark.usefixtures("workers")


@pytest.fixture
def vectors(deps, name):
    """Seeded by the name, since the scan covers every test's files."""
    made, _ = people([6, 5, 4], seed=list(name.encode()))
    metadata = [{"media": f"photo-{row % 5}"} for row in range(15)]
    load(deps, name, made, metadata=metadata)
    return made


@pytest.fixture
def first_run(deps, name, vectors):
    return run(deps, name, method="components", threshold=0.7)


def files_holding(deps, tmp_path_factory, vector):
    """Under the home and Neo4j's own folder, as given or as stored, at any precision."""
    forms = [form[:8] for form in (vector, vector / np.linalg.norm(vector))]
    needles = [form.astype(kind).tobytes() for form in forms for kind in ("<f2", "<f4", "<f8", ">f4", ">f8")]
    return [path.name for path in holding(needles, deps.home.path, *tmp_path_factory.getbasetemp().glob("neo4j0"))]


def test_an_erased_vector_is_in_no_file(deps, cypher, tmp_path_factory, name, vectors, first_run):
    collection = read_collection(deps, name)
    kept = np.array(deps.folder(collection).vectors(collection.rows)[3])
    assert files_holding(deps, tmp_path_factory, kept) == ["vectors.f32"]
    counts = erasure.erase_face(deps, name, "f3", actor=ACTOR)
    assert (counts["faces"], counts["vectors"], counts["identities"]) == (1, 1, 0) and counts["edges"] >= 10
    assert files_holding(deps, tmp_path_factory, kept) == files_holding(deps, tmp_path_factory, vectors[3]) == []
    assert "f3" not in membership(cypher, name)
    assert_sound(cypher, name)


def test_neither_rollback_nor_import_brings_a_face_back_until_it_is_lifted(deps, cypher, name, vectors, first_run):
    erasure.erase_face(deps, name, "f3", actor=ACTOR)
    run(deps, name, rollback_to=first_run["id"])
    assert load(deps, name, vectors[[3, 3]], ["f3", "renamed"]).states == ["erased", "erased"]
    assert len(membership(cypher, name)) == 14
    erasure.lift(deps, name, ["f3"], actor=ACTOR)
    assert load(deps, name, vectors[[3]], ["f3"]).states == ["added"]
    run(deps, name)
    homes = membership(cypher, name)
    assert homes["f3"] == homes["f0"]
    assert_sound(cypher, name)


def test_of_an_erased_identity_only_the_id_is_left(deps, cypher, name, first_run):
    start = membership(cypher, name)
    edit_identity(deps, name, start["f6"], {"name": "Subject B", "notes": "Private"}, actor=ACTOR)
    decide(deps, name, "merge", identities=[start["f6"], start["f11"]], note="Private", actor=ACTOR)
    counts = erasure.erase_identity(deps, name, start["f6"], actor=ACTOR)
    assert (counts["faces"], counts["identities"]) == (9, 2)
    for face in ("f6", "f11"):
        with pytest.raises(Gone):
            get_identity(deps, name, start[face], actor=ACTOR)
    left = str(cypher("MATCH (n {collection: $name}) RETURN properties(n)", name=name))
    assert "Subject B" not in left and "Private" not in left
    assert run(deps, name)["counts"]["faces"] == 6
    assert_sound(cypher, name)


def test_a_media_item_goes_with_its_faces(deps, cypher, name, first_run):
    counts = erasure.erase_media(deps, name, "photo-0", actor=ACTOR)
    assert (counts["faces"], counts["media"]) == (3, 1)
    assert not {"f0", "f5", "f10"} & membership(cypher, name).keys()
    assert_sound(cypher, name)


def test_a_merge_outlives_the_erasure_of_a_face(deps, cypher, name, first_run):
    start = membership(cypher, name)
    decide(deps, name, "merge", identities=[start["f0"], start["f6"]], actor=ACTOR)
    for face in ("f0", "f6"):
        erasure.erase_face(deps, name, face, actor=ACTOR)
    run(deps, name)
    homes = membership(cypher, name)
    assert homes["f1"] == homes["f7"] == start["f0"]


def test_a_run_under_way_does_not_bring_a_face_back(deps, cypher, name):
    load(deps, name, people([20] * 60)[0])
    asked = request_run(deps, name, {"method": "infomap"}, actor=ACTOR)["id"]
    wait_until(lambda: cypher("MATCH (j:Job {id: $id}) RETURN j.snapshot", id=asked)[0][0])
    for row in range(0, 100, 20):
        erasure.erase_face(deps, name, f"f{row}", actor=ACTOR)
    assert await_job(deps, asked)["status"] == "succeeded"
    homes = membership(cypher, name)
    assert len(homes) == 1195 and all(homes.values())
    assert_sound(cypher, name)


def test_an_erased_collection_leaves_no_node_and_no_file(deps, cypher, name, first_run):
    folder = deps.folder(read_collection(deps, name)).path
    assert erasure.erase_collection(deps, name, actor=ACTOR)["faces"] == 15
    with pytest.raises(NotFound):
        read_collection(deps, name)
    assert not folder.exists()
    labels = cypher("MATCH (n {collection: $name}) UNWIND labels(n) AS label RETURN DISTINCT label", name=name)
    assert {label for [label] in labels} <= {"Job", "Audit"}


def test_a_write_that_waits_for_a_collection_while_it_is_erased_is_told_to_try_again(deps, name):
    folder = deps.vault.folder(name, 4)
    with ThreadPoolExecutor(1) as pool, folder.lock():
        waiting = pool.submit(folder.lock(5).__enter__)
        assert not wait([waiting], 0.2).done
        folder.destroy()
        assert isinstance(waiting.exception(), Unavailable)


def test_faces_past_the_retention_period_are_erased(deps, cypher, name, first_run):
    put_collection(deps, name, {"retention_days": 30}, actor=ACTOR)
    age = "MATCH (f:Face {collection: $name, id: 'f2'}) SET f._added = f._added - duration({days: 31})"
    cypher(age, name=name)
    erase_expired(deps)
    wait_until(lambda: "f2" not in membership(cypher, name))
    assert len(membership(cypher, name)) == 14

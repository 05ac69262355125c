import numpy as np
import pytest

from facegraph.errors import Conflict, InvalidInput, NotFound
from facegraph.services.core import read_collection
from facegraph.services.faces import intake
from platform_data import load, membership
from shared_data import people


def stored(deps, name):
    collection = read_collection(deps, name)
    return np.array(deps.folder(collection).vectors(collection.rows))


def test_the_same_faces_again_change_nothing(deps, cypher, name):
    vectors, _ = people([5, 5])
    assert load(deps, name, vectors).counts["added"] == 10
    before = read_collection(deps, name)
    assert load(deps, name, vectors * 7).counts == {"added": 0, "unchanged": 10, "erased": 0}
    assert read_collection(deps, name) == before
    assert list(membership(cypher, name)) == [f"f{row}" for row in range(10)]
    np.testing.assert_allclose(stored(deps, name), vectors / np.linalg.norm(vectors, axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize(("value", "reason"), [(np.nan, "NaN"), (np.inf, "infinite"), (0, "zero")])
def test_a_bad_vector_is_refused_with_its_row_and_nothing_is_stored(deps, name, value, reason):
    vectors, _ = people([6])
    vectors[4] = value
    with pytest.raises(InvalidInput, match=f"row 4.*{reason}"):
        load(deps, name, vectors)
    with pytest.raises(NotFound):
        read_collection(deps, name)


def test_what_does_not_fit_the_collection_is_refused_whole(deps, name):
    vectors, _ = people([8])
    load(deps, name, vectors[:4], model="dlib")
    before = stored(deps, name)
    with pytest.raises((InvalidInput, Conflict), match=r"16.*32|32.*16"):
        load(deps, name, vectors[4:, :16], first=4)
    with pytest.raises(Conflict, match=r"'dlib'.*'arcface'"):
        load(deps, name, vectors[4:], first=4, model="arcface")
    with pytest.raises(Conflict, match=r"[Rr]ow 2.*'f1'"):
        load(deps, name, vectors[4:7], ["new", "newer", "f1"])
    with pytest.raises((InvalidInput, Conflict), match=r"[Rr]ow 1.*'twice'"):
        load(deps, name, vectors[4:6], ["twice", "twice"])
    assert read_collection(deps, name).faces == 4
    np.testing.assert_array_equal(stored(deps, name), before)


def test_a_large_import_goes_in_batches_under_a_job(deps, cypher, name):
    count = intake.CHUNK + 50
    load(deps, name, people([count], dimension=8)[0])
    assert len(membership(cypher, name)) == read_collection(deps, name).faces == count
    assert cypher("MATCH (j:Job {collection: $name}) RETURN j.kind, j.status", name=name) == [["import", "succeeded"]]


def test_metadata_becomes_properties_and_never_replaces_ours(deps, cypher, name):
    load(deps, name, people([1])[0], metadata=[{"camera": "north", "confidence": 3, "tags": {"a": [1]}}])
    query = "MATCH (f:Face {collection: $name, id: 'f0'}) RETURN f.camera, f.meta_confidence, f.confidence, f.tags"
    [[camera, theirs, ours, tags]] = cypher(query, name=name)
    assert (camera, theirs, ours, tags.replace(" ", "")) == ("north", 3, None, '{"a":[1]}')

import shutil
from dataclasses import replace

import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.media import resolve_model
from facegraph.ingest.media.analysis import analyse
from facegraph.services.checking import check_store
from facegraph.services.core import put_collection, read_collection
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_face
from facegraph.services.jobs import await_job
from facegraph.services.media import reembed
from facegraph.settings import Settings
from photo_models import dlib_folder
from platform_data import ACTOR, assert_sound, imported, load, membership, run
from shared_data import people
from web import everything, path

pytestmark = pytest.mark.usefixtures("workers")


def import_as_before_yunet(deps, cypher, name, source):
    only_dlib = replace(deps, settings=deps.settings.model_copy(update={"models": dlib_folder()}))
    imported(only_dlib, name, source)
    cypher("MATCH (c:Collection {name: $name}) REMOVE c.detector", name=name)


def test_a_collection_keeps_its_detector_and_a_new_one_gets_yunet(api, deps, cypher, name, album):
    import_as_before_yunet(deps, cypher, name, album / "0-0.jpg")
    assert imported(deps, name, album).counts.items() >= {"added": 5, "unchanged": 1}.items()
    old = resolve_model(Settings(models=dlib_folder()))
    assert set(membership(cypher, name)) == {analyse(photo, old).faces[0].id for photo in album.iterdir()}
    assert (read_collection(deps, name).model, read_collection(deps, name).detector) == ("dlib", "hog")

    load(deps, new := f"{name}-new", people([1], dimension=128)[0], model="sface")
    imported(deps, new, album / "0-0.jpg")
    assert api.reader.get(path(new)).json().items() >= {"model": "sface:fb143eea0783", "detector": "yunet"}.items()
    stored = cypher("MATCH (f:Face {collection: $name}) RETURN f.face_quality ORDER BY f._row", name=new)
    assert [[face["face_quality"]] for face in everything(api.reader, path(new, "faces"))] == stored
    assert stored[0] == [None] and 0.5 < stored[1][0] <= 1


def test_ids_names_and_decisions_outlast_the_model(deps, cli, cypher, name, album):
    import_as_before_yunet(deps, cypher, name, album)
    run(deps, name, threshold=0.9)
    faces = list(membership(cypher, name))
    decide(deps, name, "different", faces=faces[:2], actor=ACTOR)
    erase_face(deps, name, faces[2], actor=ACTOR)
    before = membership(cypher, name)
    edit_identity(deps, name, before[faces[5]], {"name": "Ann"}, actor=ACTOR)
    shutil.rmtree(album)

    assert "succeeded" in cli.run("reembed", "-c", name, "--model", "sface").stdout
    collection = read_collection(deps, name)
    assert (collection.model[:6], collection.photo_detector, collection.threshold) == ("sface:", "hog", None)
    assert membership(cypher, name) == before
    assert cypher("MATCH (i:Identity {collection: $name, name: 'Ann'}) RETURN i.size", name=name) == [[3]]
    assert_sound(cypher, name)
    assert check_store(deps, name, actor=ACTOR) == []  # which holds each edge's similarity against the vectors
    folder = deps.folder(collection)
    assert list(folder.path.glob("*.f32")) == [folder.vector_file]
    assert folder.vectors(6).any(axis=1).tolist() == [True, True, False, True, True, True]


def test_without_crops_the_originals_are_needed(deps, name, album, tmp_path):
    put_collection(deps, name, {"keep_pictures": False}, actor=ACTOR)
    imported(deps, name, album, model="dlib")
    moved = album.rename(tmp_path / "moved")
    with pytest.raises(InvalidInput, match="Import the folder again"):
        reembed(deps, name, "sface", actor=ACTOR)
    assert read_collection(deps, name).model == "dlib"

    imported(deps, name, moved)
    assert await_job(deps, reembed(deps, name, "sface", actor=ACTOR)["id"])["status"] == "succeeded"
    assert read_collection(deps, name).identities == 2

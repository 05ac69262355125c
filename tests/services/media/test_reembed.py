import shutil

import pytest

from facegraph.errors import InvalidInput
from facegraph.services.checking import check_store
from facegraph.services.core import put_collection, read_collection
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_face
from facegraph.services.jobs import await_job
from facegraph.services.media import import_media, reembed
from platform_data import ACTOR, assert_sound, membership, run

pytestmark = pytest.mark.usefixtures("workers")


def test_ids_names_and_decisions_outlast_the_model(deps, cli, cypher, name, album):
    import_media(deps, name, album, model="dlib", actor=ACTOR)
    run(deps, name, threshold=0.9)
    faces = list(membership(cypher, name))
    decide(deps, name, "different", faces=faces[:2], actor=ACTOR)
    erase_face(deps, name, faces[2], actor=ACTOR)
    before = membership(cypher, name)
    edit_identity(deps, name, before[faces[5]], {"name": "Ann"}, actor=ACTOR)
    shutil.rmtree(album)

    assert "succeeded" in cli.run("reembed", "-c", name, "--model", "arcface").stdout
    collection = read_collection(deps, name)
    assert (collection.model[:8], collection.threshold) == ("arcface:", None)
    assert membership(cypher, name) == before
    assert cypher("MATCH (i:Identity {collection: $name, name: 'Ann'}) RETURN i.size", name=name) == [[3]]
    assert_sound(cypher, name)
    assert check_store(deps, name, actor=ACTOR) == []  # which holds each edge's similarity against the vectors
    folder = deps.folder(collection)
    assert list(folder.path.glob("*.f32")) == [folder.vector_file]
    assert folder.vectors(6).any(axis=1).tolist() == [True, True, False, True, True, True]


def test_without_crops_the_originals_are_needed(deps, name, album, tmp_path):
    put_collection(deps, name, {"keep_pictures": False}, actor=ACTOR)
    import_media(deps, name, album, model="dlib", actor=ACTOR)
    moved = album.rename(tmp_path / "moved")
    with pytest.raises(InvalidInput, match="Import the folder again"):
        reembed(deps, name, "arcface", actor=ACTOR)
    assert read_collection(deps, name).model == "dlib"

    import_media(deps, name, moved, actor=ACTOR)
    assert await_job(deps, reembed(deps, name, "arcface", actor=ACTOR)["id"])["status"] == "succeeded"
    assert read_collection(deps, name).identities == 2

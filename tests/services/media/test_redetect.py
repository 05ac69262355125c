from dataclasses import replace

import pytest
from PIL import Image

from facegraph.services.checking import check_store
from facegraph.services.core import read_collection
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_face
from photo_files import portrait
from photo_models import dlib_folder
from platform_data import ACTOR, assert_sound, imported, membership, run

PHOTOS = "MATCH (f:Face {collection: $name}) WHERE f.media ENDS WITH $file RETURN count(f), count(DISTINCT f._photo)"


@pytest.mark.usefixtures("workers")
def test_it_adds_the_faces_that_were_missed_and_changes_no_other(deps, command, cypher, name, album):
    pair = Image.new("RGB", (3600, 2400))
    pair.paste(portrait(2).resize((480, 540)))
    pair.paste(portrait(1, 3).resize((120, 135)), (900, 0))
    pair.save(album / "pair.jpg", quality=95)
    imported(replace(deps, settings=deps.settings.model_copy(update={"models": dlib_folder()})), name, album)
    run(deps, name)
    first, second, *_, sixth, _ = faces = list(membership(cypher, name))
    assert len(faces) == 7, "dlib's detector misses the small face"
    erase_face(deps, name, first, actor=ACTOR)
    decide(deps, name, "different", faces=[second, sixth], actor=ACTOR)
    before = membership(cypher, name)
    edit_identity(deps, name, before[sixth], {"name": "Subject B"}, actor=ACTOR)

    done = command("redetect", "-c", name, "--json")
    assert (done["added"], done["analysed"]) == (1, 6) and "0-0.jpg: A face in it was erased" in done["skipped"][0]
    assert_sound(cypher, name)
    after = membership(cypher, name)
    assert after.items() > before.items() and [after[face] for face in after.keys() - before] == [before[sixth]]
    assert cypher(PHOTOS, name=name, file="pair.jpg") == [[2, 1]]
    assert (read_collection(deps, name).model, read_collection(deps, name).detector) == ("dlib", "yunet")

    assert command("redetect", "-c", name, "--json")["analysed"] == 0
    with (album / "pair.jpg").open("ab") as file:
        file.write(b"a tag")
    assert imported(deps, name, album).counts.items() >= {"added": 0, "analysed": 1}.items()
    assert membership(cypher, name) == after and check_store(deps, name, actor=ACTOR) == []

from contextlib import ExitStack

import pytest

from facegraph.services.jobs import await_job
from facegraph.services.media import upload_media
from platform_data import ACTOR, assert_sound, run
from shared_data import shared

PEOPLE = """MATCH (f:Face {collection: $name}) WHERE NOT f.media ENDS WITH 'dogs.jpg'
    WITH f.media AS photo, count(f) AS faces, count(DISTINCT f.identity_id) AS people
    RETURN faces, people ORDER BY photo"""


@pytest.mark.usefixtures("workers", "_models")
def test_the_faces_of_one_photo_stay_apart_unless_it_is_a_collage(deps, cypher, name):
    photos = sorted(shared("photos/groups").iterdir())
    for some in photos[:1], photos[1:]:
        with ExitStack() as opened:
            files = [(photo.name, opened.enter_context(photo.open("rb"))) for photo in some]
            await_job(deps, upload_media(deps, name, files, actor=ACTOR)["id"])
        assert_sound(cypher, name)
    expected = [[7, 7], [6, 6], [6, 6], [3, 3], [7, 7], [24, 4]]
    assert cypher(PEOPLE, name=name) == expected, "as live faces"
    run(deps, name)
    assert cypher(PEOPLE, name=name) == expected

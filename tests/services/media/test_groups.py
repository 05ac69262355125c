from facegraph.services.media import import_media
from platform_data import ACTOR, run
from shared_data import shared


def test_a_run_keeps_the_faces_of_one_photo_apart_unless_it_is_a_collage(deps, workers, cypher, name):
    import_media(deps, name, shared("photos/groups"), actor=ACTOR)
    run(deps, name)
    query = """MATCH (f:Face {collection: $name}) WHERE NOT f.media ENDS WITH 'dogs.jpg'
        WITH f.media AS photo, count(f) AS faces, count(DISTINCT f.identity_id) AS people
        RETURN faces, people ORDER BY photo"""
    assert cypher(query, name=name) == [[7, 7], [6, 6], [6, 6], [3, 3], [7, 7], [24, 4]]

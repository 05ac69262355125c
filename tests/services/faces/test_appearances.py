import numpy as np
import pytest

from facegraph.errors import InvalidInput
from facegraph.services.core import read_collection
from facegraph.services.faces import appearance, complete_appearances
from platform_data import load


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"Taken At": "2024:03:04 15:30:00"}, {"taken_at": "2024-03-04T15:30:00+00:00"}),
        ({"time": "2024-03-04T15:30+01:00"}, {"taken_at": "2024-03-04T14:30:00+00:00", "time": None}),
        ({"taken_at": "2023-12-31T20:00-05:00"}, {"taken_at": "2024-01-01T01:00:00+00:00", "utc_offset": -300}),
        ({"taken_at": "4 March 2024 10:00 +05:30"}, {"utc_offset": 330}),
        ({"taken_at": "2024-03-04T10:00 01:00"}, {"taken_at": "2024-03-04T09:00:00+00:00"}),
        ({"taken_at": "2024-03-04T10:00"}, {"utc_offset": None}),
        ({"taken_at": "25/03/2024"}, {"taken_at": "2024-03-25T00:00:00+00:00"}),
        ({"time": 12}, {"taken_at": None, "time": 12.0}),
        ({"location": "Quay"}, {"place": "Quay", "location": None}),
        ({"location": {"lat": 1, "lon": 2}}, {"place": None, "location": [1.0, 2.0]}),
        ({"latitude": 0, "longitude": 0}, {"location": [0.0, 0.0]}),
        ({"left": 0, "top": 2, "right": 3, "bottom": 4}, {"box": [0.0, 2.0, 3.0, 4.0]}),
        ({"media_id": 7}, {"media": "7", "uri": "a.jpg"}),
    ],
)
def test_metadata_gives_media_time_and_place(given, expected):
    assert appearance({"media": "a.jpg", **given}).items() >= expected.items()


@pytest.mark.parametrize("given", [{"taken_at": "03/04/2024"}, {"taken_at": "March"}, {"lat": 91, "lon": 0}])
def test_an_uncertain_time_or_impossible_place_is_refused(given):
    with pytest.raises(InvalidInput, match=str(next(iter(given.values())))):
        appearance({"media": "a.jpg", **given})
    assert appearance(given) is None
    assert appearance(given, "a") is None


def test_a_time_or_a_place_with_no_media_is_a_sighting_of_that_face_alone():
    first, second = (appearance({"time": "2024-03-04T10:00+01:00", "lat": 91, "lon": 0}, face) for face in "ab")
    assert first.items() >= {"uri": None, "utc_offset": 60, "location": None}.items()
    assert first["media"] != second["media"]
    assert appearance({"place": "Quay"}, "a")["media"] == first["media"]
    assert appearance({"time": 3, "camera": "north"}, "a") is None


def test_what_an_earlier_format_lacked_is_completed_from_the_metadata(deps, cypher, name):
    metadata = [{"media": "a.jpg", "taken_at": "2024-03-04T10:00+01:00"}, {"place": "Quay"}, {"taken_at": "March"}]
    load(deps, name, np.eye(3), metadata=metadata)
    media = "MATCH (m:Media {collection: $name}) WHERE m.id IS NOT NULL"
    state = f"{media} RETURN properties(m), COUNT {{ (m)<--() }} ORDER BY m.id"
    whole = cypher(state, name=name)
    cypher(f"{media} REMOVE m.utc_offset WITH m WHERE m.kind = 'sighting' DETACH DELETE m", name=name)
    for _ in range(2):
        complete_appearances(deps, read_collection(deps, name))
        assert cypher(state, name=name) == whole and len(whole) == 2

import pytest

from facegraph.errors import InvalidInput
from facegraph.services.faces import appearance


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"Taken At": "2024:03:04 15:30:00"}, {"taken_at": "2024-03-04T15:30:00+00:00"}),
        ({"time": "2024-03-04T15:30+01:00"}, {"taken_at": "2024-03-04T14:30:00+00:00", "time": None}),
        ({"taken_at": "2023-12-31T20:00-05:00"}, {"taken_at": "2024-01-01T01:00:00+00:00", "utc_offset": -300}),
        ({"taken_at": "4 March 2024 10:00 +05:30"}, {"utc_offset": 330}),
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

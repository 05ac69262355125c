import pytest

from facegraph.errors import InvalidInput
from facegraph.services.faces import appearance


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"Taken At": "2024:03:04 15:30:00"}, {"taken_at": "2024-03-04T15:30:00+00:00"}),
        ({"time": "2024-03-04T15:30+01:00"}, {"taken_at": "2024-03-04T14:30:00+00:00", "time": None}),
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

import json

import numpy as np
import pandas as pd
import pytest

import facegraph
from facegraph.ingest.sightings import photo_of
from shared_data import lookalikes


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        ({"media": "a.jpg"}, {"Media ": "a.jpg", "camera": 2}, True),
        ({"media": 7}, {"media": "7"}, True),
        ({"media": "a.jpg"}, {"media": "b.jpg"}, False),
        ({"media": "a.jpg", "media_id": 1}, {"media": "a.jpg", "media_id": 2}, False),
        ({"media": "a.MP4"}, {"media": "a.MP4"}, False),
        ({"media": "a.mp4", "time": 3}, {"media": "a.mp4", "time": 3.0}, True),
        ({"media": "gate", "frame": 3}, {"media": "gate", "frame": 4}, False),
        ({"media": ""}, {"media": ""}, False),
    ],
)
def test_which_faces_were_in_view_together(first, second, together):
    assert (photo_of(first) == photo_of(second) >= 0) == together


def test_lookalikes_who_share_photos_are_two_people_in_a_file_and_in_python(offline):
    vectors, media = lookalikes()
    pd.DataFrame({"media": media, "embedding": map(json.dumps, vectors.tolist())}).to_csv("in.csv", index=False)
    assert len(set(facegraph.cluster(vectors, "components", threshold=0.94).labels[:20])) == 1
    offline("cluster in.csv -o auto.csv")
    offline("cluster in.csv -o components.csv --method components --threshold 0.94")
    found = [pd.read_csv(f"{method}.csv")["identity_id"].to_numpy() for method in ("auto", "components")]
    for labels in (*found, facegraph.cluster(vectors, media=media).labels):
        assert labels[:20].tolist() == [0] * 10 + [1] * 10
    with pytest.raises(facegraph.FacegraphError, match="70 faces but media has 2"):
        facegraph.cluster(vectors, media=np.array(media[:2]))

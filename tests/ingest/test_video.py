import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image, ImageOps

from facegraph.ingest.media import embed_box
from facegraph.ingest.media.analysis import analyse
from facegraph.ingest.media.video import open_video
from photo_files import portrait, write_clip
from shared_data import shared


def test_carphone_is_one_track(model):
    result = analyse(shared("photos/video/carphone.mp4"), model)
    (track,) = result.faces
    assert (result.kind, track.weak) == ("video", False)
    assert track.start_time < 0.5 and track.end_time > 3.3


def test_a_rotated_clip_is_read_upright_with_its_time_and_place(tmp_path, sface_model):
    metadata = {"creation_time": "2024-05-06T07:08:09Z", "location": "+48.8500+002.3500/"}
    path = write_clip(tmp_path / "a.mp4", [portrait(0).rotate(90, expand=True)], rotation=-90, metadata=metadata)
    result = analyse(path, sface_model)
    assert (result.width, result.height, len(result.faces)) == (160, 180, 1)
    assert result.taken_at == datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
    assert result.location == pytest.approx((48.85, 2.35), abs=1e-3)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_frame_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, rotation, mirrored):
    shown = Image.new("RGB", (96, 64))
    shown.paste("white", (0, 0, 32, 16))
    stored = (ImageOps.mirror(shown) if mirrored else shown).rotate(-rotation, expand=True)
    path = write_clip(tmp_path / "a.mp4", [stored], rotation=rotation, mirrored=mirrored)
    with path.open("rb") as file, open_video(file) as video:
        assert video.frame_at(0).point(lambda value: value > 127).getbbox() == (0, 0, 32, 16)


@pytest.mark.parametrize(
    ("tag", "text", "place"),
    [
        ("location", "+48.85-002.35/", (48.85, -2.35)),
        ("location", "+48,85+2,35/", (48.85, 2.35)),
        ("location", "-4851+00221/", (-48.85, 2.35)),
        ("location", "+0030.6-00030.6+035CRSWGS_84/", (0.51, -0.51)),
        ("location", "+485136.0-1222136/", (48.86, -122.36)),
        ("location", "S48.85W002.35/", (-48.85, -2.35)),
        ("location-eng", "+48+002/", (48, 2)),
        ("com.apple.quicktime.location.ISO6709", "+48.85+002.35+035.000/", (48.85, 2.35)),
        ("location", "Paris", None),
        ("location", "+98.85+002.35/", None),
    ],
)
def test_a_place_is_read_in_each_form_of_iso_6709(tmp_path, tag, text, place):
    path = write_clip(tmp_path / "a.mkv", [Image.new("RGB", (64, 64))], metadata={tag: text})
    with path.open("rb") as file, open_video(file) as video:
        assert video.location == pytest.approx(place)


def test_a_tag_that_is_not_utf_8_does_not_cost_the_video(tmp_path, sface_model):
    path = write_clip(tmp_path / "a.mp4", [portrait(0)], metadata={"title": "Caf?"})
    path.write_bytes(path.read_bytes().replace(b"Caf?", "Café".encode("cp1252")))
    assert len(analyse(path, sface_model).faces) == 1


def test_people_in_view_together_share_a_moment(tmp_path, sface_model):
    frames = [Image.new("RGB", (320, 180)) for _ in range(2)]
    for frame, person, left in ((0, 0, 0), (0, 1, 160), (1, 2, 0)):
        frames[frame].paste(portrait(person), (left, 0))
    faces = analyse(write_clip(tmp_path / "a.mkv", frames), sface_model).faces
    assert [face.moment for face in faces] == [0, 0, 1]
    again = embed_box(tmp_path / "a.mkv", faces[2].box, faces[2].time, sface_model)
    assert np.argmin([np.linalg.norm(again - face.embedding) for face in faces]) == 2


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_truncated_clip_is_reported(tmp_path, sface_model, options):
    noise = [Image.effect_noise((64, 64), 60).convert("RGB") for _ in range(8)]
    path = write_clip(tmp_path / "a.mp4", noise, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in analyse(path, sface_model).error


def test_a_playlist_does_not_open_the_files_that_it_names(tmp_path, monkeypatch, sface_model):
    monkeypatch.chdir(tmp_path)
    shutil.copy(shared("photos/video/carphone.mp4"), "other.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "not a photo or video" in analyse(tmp_path / "a.mp4", sface_model).error

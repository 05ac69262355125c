"""Small, turned and poor faces."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from facegraph.ingest.media import embed_box, embed_crop, resolve_model
from facegraph.ingest.media.analysis import analyse
from facegraph.settings import Settings
from facegraph.vectors import unit_rows
from photo_files import portrait
from photo_models import published_folder


def least_cosine(first, *others):
    vectors = unit_rows([first, *others])
    return (vectors @ vectors[0]).min()


def test_faces_of_every_size_are_found_in_12_megapixels(tmp_path, sface_model):
    canvas, widths = Image.new("RGB", (4000, 3000), "grey"), [24, 40, 40, 40, 100, 250, 1100]
    lefts = [20, 300, 700, 1100, 1300, 1700, 2200]
    for person, (left, width) in enumerate(zip(lefts, widths, strict=True)):
        canvas.paste(portrait(person).resize((round(1.6 * width), round(1.8 * width))), (left, 1000))
    canvas.save(path := tmp_path / "a.jpg", quality=92)

    def found(model):
        faces = analyse(path, model).faces
        assert least_cosine(faces[-3].embedding, embed_box(path, faces[-3].box, None, model)) > 0.9999
        return [(face.box[0] + face.box[2]) / 2 for face in faces]

    centres = [pytest.approx(left + 0.8 * width, abs=0.15 * width) for left, width in zip(lefts, widths, strict=True)]
    assert found(sface_model)[-6:] == centres[1:]
    assert found(replace(sface_model, min_face=24)) == centres
    assert found(replace(sface_model, min_face=90)) == centres[4:]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_face_has_its_box_in_the_picture_and_an_upright_crop(tmp_path, sface_model, degrees):
    picture, mask = Image.new("RGB", (500, 300), "grey"), Image.new("1", (500, 300))
    picture.paste(portrait(0), (300, 20))
    picture.save(tmp_path / "upright.png")
    picture.rotate(degrees, expand=True).save(path := tmp_path / "turned.png")
    (upright,), (turned,) = (analyse(one, sface_model).faces for one in (tmp_path / "upright.png", path))
    mask.paste(1, upright.box)
    assert turned.box == pytest.approx(mask.rotate(degrees, expand=True).getbbox(), abs=3)
    crops = [np.asarray(Image.open(io.BytesIO(face.crop)), float) for face in (upright, turned)]
    assert np.abs(np.subtract(*crops)).mean() < 8
    again = embed_crop(turned.crop, sface_model), embed_box(path, turned.box, None, sface_model)
    assert least_cosine(turned.embedding, upright.embedding, *again) > 0.95


def test_poor_faces_are_weak_and_have_a_lower_quality(tmp_path, sface_model):
    def covered(colour, corners):
        ImageDraw.Draw(image := portrait(1)).rounded_rectangle(corners, 14, colour)
        return image

    def face_in(picture):
        picture.save(tmp_path / "a.png")
        (face,) = analyse(tmp_path / "a.png", sface_model).faces
        return face

    clear = face_in(portrait(1))
    assert clear.why is None and clear.metadata["face_quality"] > 0.7
    for why, picture in [
        ("tiny", portrait(1).resize((48, 54))),
        ("blurred", portrait(1).filter(ImageFilter.GaussianBlur(4))),
        *(("covered", covered(colour, (36, 95, 124, 152))) for colour in ("lightblue", "white", "black", "tan")),
    ]:
        face = face_in(picture)
        assert face.why == why and face.quality < clear.quality - 0.2


def test_a_recogniser_gives_comparable_vectors_with_either_detector(tmp_path, sface_model, dlib_model, onnx_model):
    (tmp_path / "models").mkdir()
    for file in (*published_folder().iterdir(), onnx_model.recogniser):
        (tmp_path / "models" / file.name).symlink_to(file)
    portrait(0).save(path := tmp_path / "a.png")
    for name, least in ("dlib", 0.99), ("arcface", 0.85), ("sface", 0.85):
        old, new = (resolve_model(Settings(models=tmp_path / "models"), name, detector=one) for one in ("hog", "yunet"))
        (before,), (after,) = analyse(path, old).faces, analyse(path, new).faces
        carried = embed_crop(before.crop, new), embed_box(path, before.box, None, new)
        assert least_cosine(before.embedding, after.embedding, *carried) > least, name

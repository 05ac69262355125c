import io
import re
import shutil
import struct
import zlib
from datetime import datetime

import dlib
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter

from facegraph.errors import InvalidInput
from facegraph.ingest.media import embed_box, embed_crop
from facegraph.ingest.media.analysis import analyse
from facegraph.ingest.media.photo import read_photo
from facegraph.ingest.media.resnet import ResNet
from photo_files import portrait, write_dng
from shared_data import shared


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def grey(image):
    return np.asarray(image.convert("L"), float)


def test_the_recogniser_computes_what_dlib_does(dlib_model):
    pixels = np.asarray(portrait(0))
    landmarks = dlib.shape_predictor(str(dlib_model.landmarks))(pixels, dlib.rectangle(30, 40, 130, 140))
    theirs = dlib.face_recognition_model_v1(str(dlib_model.recogniser)).compute_face_descriptor(pixels, landmarks)
    chip = dlib.get_face_chip(pixels, landmarks, size=150, padding=0.25)
    assert np.allclose(ResNet(dlib_model.recogniser).embed(chip), theirs, atol=1e-4)


def test_every_hopper_file_gives_one_upright_face(model):
    (upright,) = analyse(shared("photos/formats/hopper.png"), model).faces
    for path in shared("photos/formats").glob("hopper*"):
        (face,) = analyse(path, model).faces
        assert np.abs(np.subtract(face.box, upright.box)).max() <= 8, path
        assert np.abs(grey(read(path)) - grey(read(path.with_name("hopper.png")))).mean() < 10, path


def read(path):
    return read_photo(io.BytesIO(path.read_bytes())).image


@pytest.mark.parametrize(
    "name", ["cmyk.jpg", "alpha.png", "deep.png", "deep.tif", "turned.heic", "turned.tif", "turned.webp"]
)
def test_other_kinds_of_photo_decode_to_the_same_picture(tmp_path, name):
    image, exif = portrait(0), Image.Exif()
    expected = grey(image)
    if name.startswith("cmyk"):
        image = image.convert("CMYK")
    elif name.startswith("deep"):
        image = Image.fromarray(expected.astype(np.uint16) * 257)
    elif name.startswith("alpha"):
        image.putalpha(255)
        image.paste((0, 0, 0, 0), (0, 0, 160, 30))
        expected[:30] = 255
    else:
        image, exif[ExifTags.Base.Orientation] = image.rotate(90, expand=True), 6
    image.save(tmp_path / name, exif=exif.tobytes())
    assert np.abs(grey(read(tmp_path / name)) - expected).mean() < 4


def test_time_and_place_are_read_but_not_copied_into_pictures(tmp_path, sface_model):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {0x9003: "2024:05:06 07:08:09", 0x9011: "+02:00"}
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 0.0)}
    portrait(0).save(tmp_path / "a.jpg", exif=exif)
    result = analyse(tmp_path / "a.jpg", sface_model)
    assert (result.taken_at, result.location) == (datetime.fromisoformat("2024-05-06T07:08:09+02:00"), (-33.5, -70.25))
    assert not any(Image.open(io.BytesIO(jpeg)).getexif() for jpeg in (result.preview, result.faces[0].crop))
    bare = analyse(tmp_path / "a.jpg", sface_model, crops=False)
    assert (bare.preview, bare.faces[0].crop) == (None, None)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_exif_data_does_not_cost_the_picture():
    exif, rng = Image.Exif(), np.random.default_rng(0)
    exif[ExifTags.Base.Orientation] = 3
    exif[ExifTags.IFD.Exif] = {0x9003: "2024:05:06 07:08:09"}
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 0.0)}
    for _ in range(300):
        data, file = bytearray(exif.tobytes()), io.BytesIO()
        for place in rng.integers(6, len(data), 3):
            data[place] = rng.integers(16)
        Image.new("RGB", (8, 8)).save(file, "PNG", exif=bytes(data))
        assert read_photo(file).image.size == (8, 8)


def test_an_id_does_not_depend_on_the_path(tmp_path, sface_model):
    original = shared("photos/formats/hopper.jpg")
    moved = shutil.copy(original, tmp_path / "写真 фото.png")
    assert analyse(moved, sface_model).faces[0].id == analyse(original, sface_model).faces[0].id


def test_a_box_is_in_the_pixels_of_a_large_photo(tmp_path, dlib_model):
    image = Image.new("RGB", (4000, 3000), "grey")
    image.paste(portrait(0).resize((480, 540)), (3000, 2000))
    image.save(tmp_path / "a.jpg")
    result = analyse(tmp_path / "a.jpg", dlib_model)
    assert np.abs(np.subtract(result.faces[0].box, (3080, 2120, 3400, 2440))).max() < 60
    assert (len(result.faces), Image.open(io.BytesIO(result.preview)).size) == (1, (1000, 750))


def test_tiny_and_blurred_faces_are_kept_and_marked(tmp_path, dlib_model):
    image = portrait(0)
    pictures = {None: image, "tiny": image.resize((53, 60)), "blurred": image.filter(ImageFilter.GaussianBlur(4))}
    for why, picture in pictures.items():
        picture.save(tmp_path / "a.png")
        assert [face.why for face in analyse(tmp_path / "a.png", dlib_model).faces] == [why]


def test_a_face_is_carried_to_another_model_by_its_crop_or_its_box(dlib_model, onnx_model):
    path = shared("photos/formats/hopper.jpg")
    (face,), (direct,) = analyse(path, dlib_model).faces, analyse(path, onnx_model).faces
    assert face.id == direct.id
    assert cosine(embed_crop(face.crop, onnx_model), direct.embedding) > 0.97
    assert cosine(embed_box(path, face.box, None, onnx_model), direct.embedding) > 0.999
    with pytest.raises(InvalidInput, match="does not lie within"):
        embed_box(path, (0, 0, 500, 500), None, onnx_model)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(options):
    portrait(0).save(file := io.BytesIO(), "JPEG", **options)
    data, whole = file.getvalue(), read_photo(file).image
    assert [read_photo(io.BytesIO(data[:end])).image == whole for end in (-1, -2)] == [True, True]
    for end in (-12, len(data) // 2, *(found.start() for found in re.finditer(rb"\xff[\xd0-\xd7]", data))):
        with pytest.raises(InvalidInput, match="truncated"):
            read_photo(io.BytesIO(data[:end]))


def test_a_raw_file_is_read_from_its_full_size_picture_and_never_its_thumbnail(tmp_path, sface_model):
    image = portrait(0)
    image.resize((32, 32)).save(tmp_path / "pages", "TIFF", save_all=True, append_images=[image.copy()])
    image.save(tmp_path / "plain.png")
    write_dng(tmp_path / "sensor", image.rotate(90, expand=True), orientation=6)
    plain, pages, sensor = (analyse(tmp_path / name, sface_model) for name in ("plain.png", "pages", "sensor"))
    for result in (pages, sensor):
        assert (result.width, result.height) == image.size
        assert cosine(result.faces[0].embedding, plain.faces[0].embedding) > 0.85
    assert sensor.taken_at == datetime(2024, 5, 6, 7, 8, 9)

    write_dng(tmp_path / "unknown", image, compression=34713)
    (tmp_path / "cut").write_bytes(b"\0\0\0\x18ftypcrx " + bytes(999))
    image.save(tmp_path / "thumbnail", "TIFF", tiffinfo={ExifTags.Base.NewSubfileType: 1})
    for name, reason in ("unknown", "raw file"), ("cut", "raw file"), ("thumbnail", "Only a thumbnail"):
        assert reason in analyse(tmp_path / name, sface_model).error


def png_header(side):
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT")
    packed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"Dear Sir", "not a photo or video"),
        (png_header(100), "truncated"),
        (png_header(15_000), "more than 210,000,000 pixels"),
        (png_header(100_000), "more than 210,000,000 pixels"),
    ],
    ids=["empty", "text", "truncated", "large", "huge"],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_gives_its_reason(tmp_path, sface_model, content, reason):
    (tmp_path / "a.jpg").write_bytes(content)
    assert reason in analyse(tmp_path / "a.jpg", sface_model).error

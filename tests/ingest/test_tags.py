"""XMP and IPTC, as exiftool writes them and as photo programs spell them."""

import os
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image, ImageFile, ImageOps, PngImagePlugin

from facegraph.errors import InvalidInput
from facegraph.ingest.media.tags import tagged_time
from facegraph.ingest.media.tags_header import read_header
from facegraph.ingest.media.xmp import MAX_BYTES, Packet
from facegraph.ingest.media.xmp_regions import as_area, face_regions, match_regions, put_regions, turned
from facegraph.ingest.media.xmp_sidecars import sidecars_of
from tagged_photos import UPRIGHT, blank, exiftool, microsoft, mwg, packet

LEFT, RIGHT = (0.1, 0.1, 0.2, 0.3), (0.6, 0.5, 0.7, 0.7)


def marks(text, faces=(LEFT, RIGHT), orientation=1):
    matched, _ = match_regions(Packet(text.encode()), faces, UPRIGHT, orientation)
    return [(region.name, place) for region, place in matched]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_turns_as_the_pixels_do(orientation):
    image = Image.new("L", (20, 10))
    image.paste(255, (2, 1, 6, 3))
    image.getexif()[274] = orientation
    upright = ImageOps.exif_transpose(image)
    assert turned((0.1, 0.1, 0.3, 0.3), orientation) == pytest.approx(as_area(upright.getbbox(), upright.size))


def test_regions_that_exiftool_embeds_are_read_in_every_format_without_decoding(tmp_path, monkeypatch):
    photos = [blank(tmp_path / f"a.{suffix}", 6) for suffix in ("jpg", "png", "tif", "webp", "heic")]
    area = "Area={X=0.2,Y=0.85,W=0.2,H=0.1,Unit=normalized}"
    exiftool(
        f"-RegionInfo={{AppliedToDimensions={{W=100,H=200,Unit=pixel}},RegionList=[{{{area},Name=Zoë,Type=Face}}]}}",
        "-RegionInfoMP={Regions=[{PersonDisplayName=B,Rectangle=0.5|, 0.3|, 0.2|, 0.1}]}",
        *photos,
    )
    for decoder in (ImageFile.ImageFile, *ImageFile.ImageFile.__subclasses__()):
        monkeypatch.setattr(decoder, "load", None)
    for photo in photos:
        header = read_header(photo)
        assert (header.size, header.orientation) == (UPRIGHT, 6), photo
        assert marks(header.xmp[0].decode(), orientation=6) == [("Zoë", 0), ("B", 1)], photo


def test_tags_are_found_after_a_pngs_pixels_and_past_a_jpegs_first_segment(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", packet(mwg(("A", 0.15, 0.2, 0.1, 0.2))))
    Image.new("RGB", UPRIGHT).save(png := tmp_path / "a.png", pnginfo=info)
    data = png.read_bytes()
    tags, pixels, end = (data.index(kind) - 4 for kind in (b"iTXt", b"IDAT", b"IEND"))
    png.write_bytes(data[:tags] + data[pixels:end] + data[tags:pixels] + data[end:])
    assert marks(read_header(png).xmp[0].decode()) == [("A", 0)]

    (tmp_path / "crowd.xmp").write_text(packet(mwg(*[(f"Person {n}", 0.5, 0.5, 0.1, 0.1) for n in range(300)])))
    exiftool("-tagsFromFile", tmp_path / "crowd.xmp", "-RegionInfo", jpeg := blank(tmp_path / "b.jpg"))
    assert [len(face_regions(Packet(data))) for data in read_header(jpeg).xmp] == [0, 300]


def test_a_region_marks_the_face_that_it_is_around():
    regions = mwg(
        ("Loose", 0.15, 0.22, 0.25, 0.5),
        ("Tight", 0.65, 0.61, 0.05, 0.1),
        ("Beside", 0.24, 0.2, 0.1, 0.2),
        ("All", 0.65, 0.6, 0.7, 0.8),
        ("", 0.15, 0.2, 0.1, 0.2),
        ("Broken", "nan", "", "x", "inf"),
        ("Dog", 0.65, 0.6, 0.1, 0.2, "Pet"),
    ) + microsoft(("Loose", "0.1, 0.1, 0.1, 0.2"), ("Dog", "0.6, 0.5, 0.1, 0.2"), ("Nowhere", ""))
    expected = [("Loose", 0), ("Tight", 1), ("Beside", None), ("All", None), ("", 0), ("Broken", None)]
    assert marks(packet(regions)) == [*expected, ("Loose", 0), ("Nowhere", None)]
    assert {place for _, place in marks(packet(regions), faces=[])} == {None}


@pytest.mark.parametrize(("size", "place"), [(None, 0), (UPRIGHT, 0), (UPRIGHT[::-1], None)])
def test_a_region_on_the_upright_picture_counts_unless_it_says_that_it_is_not(size, place):
    assert marks(packet(mwg(("A", 0.15, 0.2, 0.1, 0.2), size=size)), orientation=6) == [("A", place)]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("before", ["", '<mwg-rs:Regions rdf:parseType="Resource"/>', '<MP:RegionInfo MPRI:A="1"/>'])
def test_regions_that_were_put_are_read_back(orientation, before):
    written = Packet(packet(before).encode())
    put_regions(written, [("", LEFT), ('<A & "B">\x01', RIGHT)], UPRIGHT, orientation)
    found = face_regions(Packet(written.encode()))
    assert [region.name for region in found] == ['<A & "B">\ufffd', ""] * 2
    assert np.allclose([turned(region.area, orientation) for region in found], [RIGHT, LEFT] * 2)
    assert (b'MPRI:A="1"' in written.encode()) == ("MPRI:A" in before)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + packet("&b;"), "DOCTYPE"),
        ('<!DOCTYPE a SYSTEM "other.dtd">' + packet(), "DOCTYPE"),
        (packet("<a>" * 100 + "</a>" * 100), "64 levels"),
        (packet()[:-5], "not well-formed"),
        (packet("<odd:a/>"), "not well-formed"),
        ('<?xml version="1.0" encoding="none"?>' + packet(), "not well-formed"),
        ("", "not well-formed"),
        ("<html/>", "not XMP"),
    ],
    ids=range(8),
)
def test_a_damaged_sidecar_is_named_and_the_photo_still_gives_its_date(tmp_path, text, reason):
    (tmp_path / "a.xmp").write_text(text)
    image = Image.new("L", (1, 1))
    image.info["xmp"] = packet(attributes='xmp:CreateDate="2020-01-02"').encode() + b"\0"
    moment, [remark] = tagged_time(image, tmp_path / "a.jpg")
    assert moment == datetime(2020, 1, 2) and str(tmp_path / "a.xmp") in remark and reason in remark


def test_what_is_too_large_or_no_file_is_refused(tmp_path):
    with (tmp_path / "a.xmp").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    os.mkfifo(tmp_path / "a.jpg.xmp")
    _, (pipe, large) = tagged_time(Image.new("L", (1, 1)), tmp_path / "a.jpg")
    assert "not a regular file" in pipe and "16 MiB" in large
    with pytest.raises(InvalidInput, match="5,000 regions"):
        face_regions(Packet(packet(microsoft(*[("", "")] * 5001)).encode()))


def test_sidecars_are_found_in_any_letter_case_and_only_a_photos_own(tmp_path):
    for name in ("a.jpg", "A.jpg", "A.jpg.xmp", "a.XMP", "b.JPG", "B.jpg.Xmp", "b.xmp", "b.png.xmp"):
        (tmp_path / name).touch()
    os.utime(tmp_path, (0, 0))
    found = {name: [path.name for path in sidecars_of(tmp_path / name)] for name in ("a.jpg", "A.jpg", "b.JPG")}
    assert found == {"a.jpg": ["a.XMP"], "A.jpg": ["A.jpg.xmp"], "b.JPG": ["B.jpg.Xmp", "b.xmp"]}
    (tmp_path / "c.xmp").touch()
    assert sidecars_of(tmp_path / "c.jpg") == [tmp_path / "c.xmp"]


def test_dates_come_from_a_sidecar_then_xmp_then_iptc(tmp_path):
    def date(path):
        with Image.open(path) as image:
            image.load()
            return tagged_time(image, path)

    jpeg, tiff = blank(tmp_path / "a.jpg"), blank(tmp_path / "b.tif")
    assert date(jpeg) == (None, [])
    scanned = "-XMP-xmp:CreateDate=2024:01:01 00:00:00", "-XMP-photoshop:DateCreated=1999"
    exiftool("-IPTC:DateCreated=2001:02:03", "-IPTC:TimeCreated=04:05:06+01:00", *scanned, jpeg, tiff)
    assert date(jpeg) == date(tiff) == (datetime(2001, 2, 3, 3, 5, 6, tzinfo=UTC), [])
    exiftool("-XMP-exif:DateTimeOriginal=2002:03:04 05:06:07.5", jpeg)
    assert date(jpeg)[0] == datetime(2002, 3, 4, 5, 6, 7, 500_000)
    (tmp_path / "a.xmp").write_text(packet(attributes='photoshop:DateCreated="2003-04-05T06:07Z"'), "utf-16")
    assert date(jpeg)[0] == datetime(2003, 4, 5, 6, 7, tzinfo=UTC)

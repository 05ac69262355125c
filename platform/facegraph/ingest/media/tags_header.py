"""Reads a photo's size, orientation and embedded XMP, and decodes none of its pixels."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from PIL import ExifTags, Image, PngImagePlugin

from facegraph.ingest.media.photo import FORMATS
from facegraph.ingest.media.tags import embedded_xmp


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]  # of the upright picture
    orientation: int  # as EXIF numbers them
    xmp: list[bytes]


def read_header(path: Path) -> Header | None:
    """None if the file is absent, or is no photo that Pillow can open."""
    with suppress(Exception):  # Pillow's readers share no class of error
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
                if image.format == "PNG":
                    image.info.update(_png_tags(file))
                orientation = _orientation(image)
                # Pillow gives these two formats their upright size.
                on_its_side = orientation >= 5 and image.format not in ("TIFF", "HEIF")
                return Header(image.size[::-1] if on_its_side else image.size, orientation, embedded_xmp(image))
    return None


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # damaged EXIF data turns nothing
        # A PNG's own getexif would decode the picture.
        found = image.info.get("original_orientation") or Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        if found and found in range(1, 9):
            return int(found)
    return 1


def _png_tags(file: IO[bytes]) -> dict[str | tuple[int, int], object]:
    """Tags may follow the pixels, and Pillow comes to those only by decoding."""
    file.seek(8)
    chunks = PngImagePlugin.PngStream(file)
    with suppress(Exception):  # what came before a damaged chunk still counts
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"iTXt", b"tEXt", b"zTXt", b"eXIf"):
                chunks.call(kind, start, length)
            file.seek(start + length + 4)
    return chunks.im_info

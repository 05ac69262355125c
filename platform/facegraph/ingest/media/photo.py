"""Decodes a photo into upright 8-bit RGB."""

import io
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import IO, SupportsFloat

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facegraph.errors import InvalidInput
from facegraph.ingest.media.results import Location

MAX_PIXELS = 210_000_000

# Pillow knows more, but some of them (EPS) start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # such a picture is refused below
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # damaged EXIF data


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    taken_at: datetime | None
    location: Location | None


def read_photo(file: IO[bytes]) -> Photo | None:
    """None if the content is in no photo format."""
    try:
        image = Image.open(file, formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise InvalidInput(f"The picture has more than {MAX_PIXELS:,} pixels. Scale it down.") from error
    except Exception as error:  # Pillow's decoders share no class of error
        raise InvalidInput(f"The picture is truncated or damaged ({error}). Copy it again from its source.") from error
    taken_at = location = None
    with suppress(Exception):  # damaged EXIF data must not cost the picture
        exif = image.getexif()
        try:
            taken_at, location = _taken_at(exif), _location(exif)
        finally:
            ImageOps.exif_transpose(image, in_place=True)
    return Photo(_rgb(image), taken_at, location)


def jpeg(image: Image.Image, quality: int) -> bytes:
    """Only the pixels: nothing of the original's comments or EXIF data."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, comment=b"")
    return buffer.getvalue()


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would cut deep grey off at 255. A 16-bit file often holds only 10 or 12 bits, and floats may end at 1.
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        peak = float(values.max())
        white = 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
        image = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _taken_at(exif: Image.Exif) -> datetime | None:
    with suppress(KeyError, ValueError, AttributeError):  # cameras whose clock was never set write zeros or blanks
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        moment = datetime.strptime(tags[ExifTags.Base.DateTimeOriginal].strip("\0 "), "%Y:%m:%d %H:%M:%S")
        with suppress(KeyError, ValueError):
            zone = datetime.strptime(tags[ExifTags.Base.OffsetTimeOriginal].strip("\0 "), "%z").tzinfo
            return moment.replace(tzinfo=zone)
        return moment
    return None


def _location(exif: Image.Exif) -> Location | None:
    def degrees(parts: Iterable[SupportsFloat], side: str) -> float:
        size = sum(float(part) / 60**place for place, part in enumerate(parts))
        return -size if side.upper().startswith(("S", "W")) else size

    with suppress(KeyError, ValueError, TypeError, AttributeError, ZeroDivisionError):
        tags = exif.get_ifd(ExifTags.IFD.GPSInfo)
        latitude = degrees(tags[ExifTags.GPS.GPSLatitude], tags[ExifTags.GPS.GPSLatitudeRef])
        longitude = degrees(tags[ExifTags.GPS.GPSLongitude], tags[ExifTags.GPS.GPSLongitudeRef])
        return on_earth(latitude, longitude)
    return None


def on_earth(latitude: float, longitude: float) -> Location | None:
    """A camera without a fix writes zeros."""
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude) else None

"""Decodes a photo into upright 8-bit RGB."""

import io
import math
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import IO, SupportsFloat, cast

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from facegraph.errors import InvalidInput
from facegraph.ingest.media import raw
from facegraph.ingest.media.results import Location

MAX_PIXELS = 210_000_000

# Pillow knows more, but some of them (EPS) start other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # such a picture is refused below
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # damaged EXIF data


Size = tuple[int, int]


class Picture:
    """Upright pixels. `image` may be smaller than `size`, and `whole` then decodes them all."""

    def __init__(
        self, image: Image.Image, size: Size | None = None, whole: Callable[[], Image.Image] | None = None
    ) -> None:
        self.image, self.size = image, size or image.size
        self._whole = cache(whole or (lambda: image))

    def detailed(self, reduction: float) -> Image.Image:
        """The picture, made smaller by no more than that."""
        enough = self.image.size == self.size or self.image.width * reduction >= self.size[0]
        return self.image if enough else self._whole()

    def reduced(self, reduction: float) -> Image.Image:
        width, height = (max(math.ceil(round(side / reduction, 6)), 1) for side in self.size)
        image = self.detailed(reduction)
        if (width, height) == image.size:
            return image
        factor = round(image.width / width)
        if factor > 1 and (width, height) == tuple(math.ceil(side / factor) for side in image.size):
            return image.reduce(factor)
        return image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1)


class Photo(Picture):
    opened: Image.Image  # as the decoder gave it, with its tags
    taken_at: datetime | None = None
    location: Location | None = None


def read_photo(file: IO[bytes], reduction: Callable[[Size], float] = lambda size: 1) -> Photo | None:
    """None if the content is in no photo format.

    A JPEG is decoded smaller, by up to the `reduction` for its size. Its file must stay open while the photo is in use.
    """
    try:
        image, size = _decode(file, reduction)
    except UnidentifiedImageError:
        return None
    except InvalidInput:
        raise
    except Image.DecompressionBombError as error:
        raise InvalidInput(f"The picture has more than {MAX_PIXELS:,} pixels. Scale it down.") from error
    except Exception as error:  # Pillow's decoders share no class of error
        raise InvalidInput(f"The picture is truncated or damaged ({error}). Copy it again from its source.") from error
    taken_at, location, stored = None, None, image.size
    with suppress(Exception):  # damaged EXIF data must not cost the picture
        exif = image.getexif()
        try:
            taken_at, location = _taken_at(exif), _location(exif)
        finally:
            ImageOps.exif_transpose(image, in_place=True)
    if image.size != stored:
        size = size[::-1]
    photo = Photo(_rgb(image), size, lambda: cast(Photo, read_photo(file)).image)
    photo.opened, photo.taken_at, photo.location = image, taken_at, location
    return photo


def _decode(file: IO[bytes], reduction: Callable[[Size], float]) -> tuple[Image.Image, Size]:
    """The pixels, and the size of the whole picture as it is stored."""
    if developed := raw.develop(file, MAX_PIXELS):
        return developed, developed.size
    image = Image.open(file, formats=FORMATS)
    if image.format == "TIFF":
        raw.pass_thumbnails(image)
    if math.prod(size := image.size) > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not isinstance(image, JpegImageFile):
        image.load()
        return image, image.size
    # In a picture that is almost square, the reduced sides would not show whether it was turned.
    by = 1 if 0 < abs(size[0] - size[1]) < 8 else max(min(int(reduction(size)), *size), 1)

    def loaded(image: Image.Image) -> Image.Image:
        image.draft(None, (size[0] // by, size[1] // by))
        image.load()
        return image

    try:
        return loaded(image), size
    except OSError:
        if not (mended := _with_end_marker(file)):
            raise
        return loaded(Image.open(mended, formats=["JPEG"])), size


def _with_end_marker(file: IO[bytes]) -> IO[bytes] | None:
    """A JPEG that lacks nothing else. Given an end marker, the decoder would also make up any missing pixels.

    So it is decoded again with filling before the marker, which changes the pixels only if some were missing.
    """
    file.seek(0)
    data = file.read().removesuffix(b"\xff")
    filling = b"".join(b"\xa5\x3c" * 64 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
    plain, filled = (io.BytesIO(data + end + b"\xff\xd9") for end in (b"", filling))
    same = Image.open(plain, formats=["JPEG"]).tobytes() == Image.open(filled, formats=["JPEG"]).tobytes()
    return plain if same else None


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
